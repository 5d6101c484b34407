package grant

import (
	"context"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
)

func list(ctx context.Context, client *postgresql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	only := scopeOf(filter)
	return db.Page(ctx, client.Config(), filter.Server, token, func(ctx context.Context, server string) (keys []*Model, _ error) {
		err := client.EachDatabase(ctx, server, only.database, func(conn *postgresql.Conn) error {
			found, err := postgresql.Query[listed](ctx, conn, listQuery())
			for _, row := range found {
				role, creator := string(row.Role), string(row.Creator)
				key := &Model{Server: &server, Role: &role, Database: &conn.Database, ObjectType: &row.ObjectType, Schema: row.Schema, Object: row.Object}
				if creator != "" {
					key.FutureObjectsOf = &creator
				}
				readable := row.ObjectType == onDatabase || conn.CheckVisible(role, creator) == nil
				switch {
				case conn.ReservesRole(role) || only.role != "" && only.role != role:
				case readable && (row.Schema != nil || row.ObjectType == onDatabase):
					keys = append(keys, key)
				case permit(client, key) != nil:
				case readable:
					client.LeaveOut("default privileges for every schema, which no grant can hold", "database", conn.Database, "role", role)
				default:
					client.LeaveOut("a grant to a role whose name the database's encoding changes", "database", conn.Database, "role", role)
				}
			}
			return err
		})
		return keys, err
	})
}

// listed is a row of listQuery. Roles come as the server stores them, whatever the database's encoding.
type listed struct {
	Role, Creator  []byte
	ObjectType     string
	Schema, Object *string
}

// granteesQuery gives PUBLIC the oid that it has in ACLs. A role that is really named so is out of reach.
const granteesQuery = `SELECT oid, rolname AS name FROM pg_roles WHERE rolname <> 'PUBLIC' UNION ALL SELECT 0, 'PUBLIC'`

// listQuery gives each grant in the database once, so objects under default privileges appear as "*".
// It leaves out what owners and PUBLIC have by default.
func listQuery() string {
	var objects []string
	for _, objectType := range []string{onDatabase, onSchema, onTable, onSequence, onFunction, onType} {
		objects = append(objects, fmt.Sprintf(`SELECT '%s' AS type, class, id, namespace, name, owner, acl FROM (%s) object`, objectType, objectsQuery(objectType)))
	}
	return fmt.Sprintf(`
		WITH future AS (
			SELECT DISTINCT type, namespace, grantee, owner FROM (%s) defaults, aclexplode(acl)
			WHERE grantee <> owner AND (namespace <> 0 AND type IS NOT NULL OR namespace = 0 AND (grantee <> 0 OR type IN ('TABLE', 'SEQUENCE')))
		), present AS (
			SELECT DISTINCT type, namespace, grantee, name FROM (%s) object, aclexplode(acl)
			WHERE grantee <> owner AND (grantee <> 0 OR type IN ('TABLE', 'SEQUENCE')) AND NOT %s AND name <> '*'
				AND CASE WHEN type = 'DATABASE' THEN name = current_database()
					ELSE namespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) END
		), grants AS (
			SELECT type, namespace, grantee, '*' AS object, pg_get_userbyid(nullif(owner, datdba)) AS creator
			FROM future, pg_database WHERE datname = current_database()
			UNION ALL
			SELECT type, namespace, grantee, CASE WHEN type NOT IN ('DATABASE', 'SCHEMA') THEN name END, NULL FROM present p
			WHERE NOT EXISTS (SELECT FROM future f WHERE (f.type, f.namespace, f.grantee) = (p.type, p.namespace, p.grantee))
			UNION ALL
			SELECT DISTINCT 'COLUMN', relnamespace, grantee, relname::text, NULL::name FROM pg_attribute JOIN pg_class c ON c.oid = attrelid, aclexplode(attacl)
			WHERE attacl IS NOT NULL AND NOT attisdropped AND grantee <> relowner AND c.oid >= 16384
		)
		SELECT encode(convert_to(role.name, getdatabaseencoding()), 'base64') AS role, type AS objecttype, nspname AS schema, object,
			encode(convert_to(creator, getdatabaseencoding()), 'base64') AS creator
		FROM grants JOIN (%s) role ON role.oid = grantee LEFT JOIN pg_namespace schema ON schema.oid = namespace
		ORDER BY role.name, type, nspname, object, grants.creator`,
		defaultsQuery, strings.Join(objects, " UNION ALL "), inExtension, granteesQuery)
}
