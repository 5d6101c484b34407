package postgresql

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// standing is how the admin stands to a role.
type standing struct {
	Name   string
	Exists bool
	// Lacking means that the admin cannot yet act as the role. A superuser's rights cannot be
	// borrowed, so there the admin makes do with its own.
	Lacking bool
	// Own is a membership that the admin gave itself earlier, which borrowing would overwrite.
	Own *struct {
		Inherit bool `json:"inherit_option"`
		Set     bool `json:"set_option"`
	}
}

// From 16 the creator of a role is a member that has none of its rights, so MEMBER proves nothing.
const (
	standingQuery = `
		SELECT name, r.oid IS NOT NULL AS exists, NOT r.rolsuper AND NOT (%s) AS lacking,
			(SELECT to_json(m) FROM pg_auth_members m WHERE m.roleid = r.oid AND m.member = me.oid AND m.grantor = me.oid) AS own
		FROM (SELECT DISTINCT json_array_elements_text($1::json)) names (name)
		LEFT JOIN pg_roles r ON r.rolname = name
		JOIN pg_roles me ON me.rolname = current_user
		ORDER BY name`
	actsAsBefore16 = `pg_has_role(r.oid, 'MEMBER')`
	actsAsFrom16   = `pg_has_role(r.oid, 'USAGE') AND pg_has_role(r.oid, 'SET')`
)

// ExecAs runs statements with the rights of the given roles. It must be called within Transact: the
// admin joins the roles and leaves them again before the commit, so no other session ever sees it
// as a member. On RDS, a lasting membership in a role with rds_iam would end its password login.
func (c *Conn) ExecAs(ctx context.Context, roles []string, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	join, leave, err := c.borrow(ctx, roles)
	if err != nil {
		return err
	}
	err = c.Exec(ctx, slices.Concat(join, statements, leave)...)
	if fault.Is(err, fault.AccessDenied) {
		return fmt.Errorf("%w. The admin %q acts with the rights of %q here, so it must be able to join them (from PostgreSQL 16, by GRANT role TO admin WITH ADMIN TRUE), and none may be a superuser",
			err, c.Admin, slices.Compact(slices.Sorted(slices.Values(roles))))
	}
	return err
}

func (c *Conn) borrow(ctx context.Context, roles []string) (join, leave []string, err error) {
	roles = slices.DeleteFunc(slices.Clone(roles), func(role string) bool { return role == c.Admin || role == "pg_database_owner" }) // That one takes no members.
	if len(roles) == 0 {
		return nil, nil, nil
	}
	actsAs, options := actsAsBefore16, ""
	if c.Version() >= 16 {
		actsAs, options = actsAsFrom16, " WITH INHERIT TRUE, SET TRUE"
	}
	names, err := json.Marshal(roles)
	if err != nil {
		return nil, nil, err
	}
	standings, err := Query[standing](ctx, c, fmt.Sprintf(standingQuery, actsAs), string(names))
	if err != nil {
		return nil, nil, err
	}
	for _, role := range standings {
		if !role.Exists {
			return nil, nil, NoRole(role.Name)
		}
		if !role.Lacking {
			continue
		}
		grant := "GRANT " + Ident(role.Name) + " TO CURRENT_USER"
		undo := "REVOKE " + Ident(role.Name) + " FROM CURRENT_USER"
		if role.Own != nil {
			undo = fmt.Sprintf("%s WITH INHERIT %t, SET %t", grant, role.Own.Inherit, role.Own.Set)
		}
		join, leave = append(join, grant+options), slices.Insert(leave, 0, undo)
	}
	return join, leave, nil
}

// NoRole is the error for a property that names a role that is not there.
func NoRole(name string) error {
	return fault.New(fault.InvalidRequest, "the role %q does not exist: create it first, and name it with Fn::GetAtt RoleName so that CloudFormation keeps the order", name)
}

// NeedsRole describes a property that names a role, which cannot be dropped while this object is there.
func NeedsRole(property string) sdk.Need {
	return sdk.Need{Property: property, Resource: "Role", Unless: "ReassignOwnedTo"}
}

// NeedsDatabase describes the property Database of what is inside one.
var NeedsDatabase = sdk.Need{Property: "Database", Resource: "Database"}

// RefuseAbsent keeps the absence of a database from passing for that of what is to be made in it.
func RefuseAbsent(err error) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.InvalidRequest, "%w: create it first, and name it with Fn::GetAtt DatabaseName so that CloudFormation keeps the order", err)
	}
	return err
}
