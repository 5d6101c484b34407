package grant

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// columnSurvey is what a role holds on the columns of one table. Privileges on the whole table are
// another grant's.
type columnSurvey struct {
	scope
	table *survey
	// held has a target for each column on which the role holds anything.
	held map[string]target
}

func surveyColumns(ctx context.Context, conn *postgresql.Conn, s scope) (*columnSurvey, error) {
	whole := s
	whole.objectType = onTable
	table, err := takeSurvey(ctx, conn, whole)
	if err != nil {
		return nil, err
	}
	grants, err := columnGrants(ctx, conn, s.role)
	live := &columnSurvey{s, table, map[string]target{}}
	for _, grant := range grants {
		if column := table.present[0]; grant.Table == column.Objects[0] {
			column.Held = append(slices.Clip(live.held[grant.Column].Held), grant.entry)
			live.held[grant.Column] = column
		}
	}
	return live, err
}

func checkColumns(m *Model) (problems sdk.Problems) {
	if sdk.Value(m.Object) == everyObject {
		problems.Add("Object", "must name one table with ObjectType COLUMN")
	}
	if m.Privileges != nil {
		problems.Add("Privileges", "has no meaning with ObjectType COLUMN: give the table a grant of its own")
	}
	if m.ColumnPrivileges == nil {
		problems.Missing("ColumnPrivileges", "is needed with ObjectType COLUMN")
	}
	seen := map[string]bool{}
	for i, item := range m.ColumnPrivileges {
		path := jsonvalue.Index("ColumnPrivileges", i)
		if seen[*item.Privilege] {
			problems.Add(path, "is a second entry for %s, and they would read back as one: join their Columns", *item.Privilege)
		}
		seen[*item.Privilege] = true
		for j := range item.Columns {
			postgresql.CheckName(&problems, jsonvalue.Index(path+".Columns", j), &item.Columns[j])
		}
	}
	return problems
}

func (s *columnSurvey) checkFree() error {
	if len(s.held) > 0 {
		return fault.New(fault.AlreadyExists, "%q already holds privileges on %s", s.role, s.scope)
	}
	return nil
}

func (s *columnSurvey) checkHeld() error {
	if len(s.held) == 0 {
		return fault.New(fault.NotFound, "%q holds no privileges on %s", s.role, s.scope)
	}
	return nil
}

// statements returns what takes each column to what m declares.
func (s *columnSurvey) statements(m *Model, admin string) (statements []string, _ error) {
	goals := map[string]goal{}
	for column := range s.held {
		goals[column] = goal{}
	}
	for _, item := range m.ColumnPrivileges {
		for _, column := range item.Columns {
			goals[column] = goal{append(goals[column].privileges, *item.Privilege), sdk.Value(m.GrantOption)}
		}
	}
	for _, column := range slices.Sorted(maps.Keys(goals)) {
		if err := goals[column].checkRevocable(s.held[column], admin); err != nil {
			return nil, err
		}
		on := " (" + postgresql.Ident(column) + ")"
		for _, step := range goals[column].steps(s.held[column]) {
			statements = append(statements, fmt.Sprintf(step.format, strings.Join(step.privileges, on+", ")+on, "TABLE "+s.table.present[0].Objects[0], s.grantee()))
		}
	}
	return statements, nil
}

func (s *columnSurvey) shows(m *Model) bool {
	statements, err := s.statements(m, "")
	return err == nil && len(statements) == 0
}

func (s *columnSurvey) reach(ctx context.Context, conn *postgresql.Conn, m *Model) error {
	statements, err := s.statements(m, conn.Admin)
	if err != nil {
		return err
	}
	return s.table.execAs(ctx, conn, s.table.actorFor(s.table.present[0].Owner), statements)
}

func (s *columnSurvey) hasOptionThroughout() bool {
	return (&survey{present: slices.Collect(maps.Values(s.held))}).hasOptionThroughout()
}

// model annotates a column that lacks the option which others have, so that it shows as drift.
func (s *columnSurvey) model() *Model {
	option := false
	for _, column := range s.held {
		_, grantable := column.privileges()
		option = option || len(grantable) > 0
	}
	columns := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.held)) {
		held, grantable := s.held[name].privileges()
		for _, privilege := range db.Without(held, nil) {
			shown := name
			if option && !slices.Contains(grantable, privilege) {
				shown += " (grant option missing)"
			}
			columns[privilege] = append(columns[privilege], shown)
		}
	}
	m := &Model{GrantOption: &option}
	for _, privilege := range slices.Sorted(maps.Keys(columns)) {
		m.ColumnPrivileges = append(m.ColumnPrivileges, ColumnPrivilege{Privilege: &privilege, Columns: columns[privilege]})
	}
	return m
}
