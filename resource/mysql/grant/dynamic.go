package grant

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// A grant on the whole server leaves an account's dynamic privileges alone until it declares one. Read has
// no template to tell that by, so this attribute of the account says so. It is stored, so it has a version.
const dynamicMark = "outboard_dynamic_privileges_v1"

const dynamicColumns = "User_attributes->>'$.metadata." + dynamicMark + "' marked, " +
	"(SELECT JSON_OBJECTAGG(PRIV, WITH_GRANT_OPTION) FROM mysql.global_grants g WHERE g.USER = u.User AND g.HOST = u.Host) dynamic"

// isDynamic goes by the form of a name, such as BACKUP_ADMIN, since each release and plugin adds some.
// Only a name of this form may be put into a statement.
func isDynamic(name string) bool {
	return strings.Contains(name, "_") && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// apart separates the privileges that mysql.user has a column for from the dynamic ones.
func apart(privileges []privilege) (static []privilege, dynamic []string) {
	for _, p := range privileges {
		if isDynamic(p.Name) {
			dynamic = append(dynamic, p.Name)
		} else {
			static = append(static, p)
		}
	}
	return static, dynamic
}

// dynamicHoldings is what an account has in mysql.global_grants.
type dynamicHoldings struct {
	marked bool
	// options has "Y" or "N" for each privilege, since each has a grant option of its own.
	options map[string]string
}

func dynamicIn(row mysql.Row) (d dynamicHoldings, _ error) {
	d.marked = row["marked"] == "true"
	if err := json.Unmarshal([]byte(cmp.Or(row["dynamic"], "{}")), &d.options); err != nil {
		return d, fault.New(fault.ServiceInternalError, "the server's list of dynamic privileges is damaged: %w", err)
	}
	return d, nil
}

// managed lists the privileges that are part of the grant.
func (d dynamicHoldings) managed() []string {
	if !d.marked {
		return nil
	}
	return slices.Sorted(maps.Keys(d.options))
}

// shownWith adds these to the static privileges. One whose option is not the grant's is annotated, and so drifts.
func (d dynamicHoldings) shownWith(static []privilege) []privilege {
	option, all := slices.Contains(static, privilege{Name: grantOption}), slices.Clone(static)
	for _, name := range d.managed() {
		if (d.options[name] == "Y") != option {
			name += " (grant option differs)"
		}
		all = append(all, privilege{Name: name})
	}
	return all
}

func mark(ctx context.Context, conn *mysql.Conn, account mysql.Account, value string) error {
	return conn.Exec(ctx, "mark "+account.String(), "ALTER USER "+account.String()+" ATTRIBUTE "+mysql.Literal(`{"`+dynamicMark+`": `+value+"}"))
}

// giveDynamic marks the account first, so that nothing is granted which a Delete would not find.
func giveDynamic(ctx context.Context, conn *mysql.Conn, scope grantScope, held dynamicHoldings, wanted []string, option bool) error {
	lacking := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return held.options[name] == "Y" || held.options[name] == "N" && !option })
	if len(wanted) > 0 && !held.marked {
		if err := mark(ctx, conn, scope.Account, "true"); err != nil {
			return err
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	statement := "GRANT " + strings.Join(lacking, ", ") + " ON *.* TO " + scope.Account.String()
	if option {
		statement += " WITH GRANT OPTION"
	}
	err := conn.Exec(ctx, statement, statement)
	if number := mysql.Number(err); number == mysql.ErrSyntax || number == mysql.ErrIllegalSyntax {
		err = fault.New(fault.InvalidRequest, "Privileges: %s does not know all of %s: SHOW PRIVILEGES lists what it has", conn.Server, strings.Join(lacking, ", "))
	}
	if err != nil && !held.marked && !fault.CodeOf(err).Transient() {
		_ = mark(ctx, conn, scope.Account, "null") // err is what the user needs to hear
	}
	return err
}

// revokeDynamic takes what is not wanted, and the mark with the last one. It must come before GRANT OPTION
// is granted or revoked by itself: where that changes a dynamic privilege, MySQL keeps a second copy in
// memory, which outlives a REVOKE. For the same reason, one that loses its option is revoked and granted anew.
func revokeDynamic(ctx context.Context, conn *mysql.Conn, scope grantScope, held dynamicHoldings, wanted []string, option bool) error {
	held.marked = held.marked || len(wanted) > 0
	var surplus, again []privilege
	for _, name := range held.managed() {
		if !slices.Contains(wanted, name) {
			surplus = append(surplus, privilege{Name: name})
		} else if !option && held.options[name] == "Y" {
			again = append(again, privilege{Name: name})
		}
	}
	if err := revoke(ctx, conn, scope, mysql.Every, append(surplus, again...)); err != nil {
		return err
	}
	if held.marked && len(wanted) == 0 {
		return mark(ctx, conn, scope.Account, "null")
	}
	return give(ctx, conn, scope, again)
}
