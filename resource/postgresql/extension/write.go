package extension

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// offer is what the server has of an extension, with the defaults in place of what m leaves out.
type offer struct {
	Version, Schema, DatabaseOwner string
	Versions                       []string
	// SchemaOwner is "" for a schema that is absent. The server makes one that the extension demands.
	SchemaOwner string
	Demanded    bool
}

func (o *offer) actors() []string {
	return []string{o.DatabaseOwner, cmp.Or(o.SchemaOwner, o.DatabaseOwner)}
}

func offerOf(ctx context.Context, conn *postgresql.Conn, m *Model) (*offer, error) {
	o, err := postgresql.QueryRow[offer](ctx, conn, `
		WITH available AS (SELECT version, schema::text FROM pg_available_extension_versions WHERE name = $1),
			chosen AS (SELECT coalesce(nullif($2, ''), default_version) AS version FROM pg_available_extensions WHERE name = $1)
		SELECT version, ARRAY(SELECT version FROM available ORDER BY 1) AS versions, home AS schema, demanded IS NOT NULL AS demanded,
			(SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = home) AS schemaowner,
			(SELECT pg_get_userbyid(datdba) FROM pg_database WHERE datname = current_database()) AS databaseowner
		FROM chosen LEFT JOIN available a (version, demanded) USING (version), coalesce(nullif($3, ''), demanded, 'public') home`,
		*m.Name, sdk.Value(m.Version), sdk.Value(m.Schema))
	switch {
	case err != nil:
		return nil, err
	case o == nil:
		return nil, fault.New(fault.InvalidRequest, "the extension %q is not installed on this server: pg_available_extensions lists those that are", *m.Name)
	case !slices.Contains(o.Versions, o.Version):
		return nil, fault.New(fault.InvalidRequest, "Version: this server has no version %q of %q: choose from %s", o.Version, *m.Name, strings.Join(o.Versions, ", "))
	}
	return o, nil
}

func (o *offer) checkSchema(database string) error {
	if o.SchemaOwner == "" && !o.Demanded {
		return fault.New(fault.InvalidRequest, "Schema: the database %q has no schema %q: create it first, and name it with Fn::GetAtt SchemaName", database, o.Schema)
	}
	return nil
}

func beforeCreate(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	_, err := client.ConnectTo(ctx, *change.Desired.Server, *change.Desired.Database)
	return postgresql.RefuseAbsent(err)
}

func create(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	want := change.Desired
	conn, err := client.ConnectTo(ctx, *want.Server, *want.Database)
	if err != nil {
		return postgresql.RefuseAbsent(err)
	}
	return conn.Transact(ctx, func() error {
		o, err := offerOf(ctx, conn, want)
		if err != nil {
			return err
		}
		statement := "CREATE EXTENSION " + postgresql.Ident(*want.Name) + " VERSION " + postgresql.Literal(o.Version)
		if o.SchemaOwner != "" || want.Schema != nil && !o.Demanded {
			statement += " SCHEMA " + postgresql.Ident(o.Schema)
		}
		if err := o.checkSchema(conn.Database); err != nil {
			return err
		}
		if err := conn.ExecAs(ctx, o.actors(), statement); err != nil {
			return explain(*want.Name, err)
		}
		live, err := get(ctx, conn, *want.Name)
		if err != nil {
			return err
		}
		return stamp(ctx, conn, live, change)
	})
}

func explain(name string, err error) error {
	switch refusal := postgresql.Refusal(err); {
	case postgresql.Is(err, postgresql.UndefinedObject):
		return fmt.Errorf("%w. Declare that extension too, and give this one a DependsOn for it", err)
	case fault.Is(err, fault.AccessDenied) && refusal != nil && strings.Contains(refusal.Error(), "extension"):
		return fault.New(fault.AccessDenied, "the extension %q is on the server, but the admin is not allowed it (%w). "+
			"On RDS, add it to rds.allowed_extensions. Elsewhere only a superuser may add an extension that is not trusted", name, refusal)
	}
	return err
}

func update(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	return revise(ctx, client, change.Desired, func(conn *postgresql.Conn, live *extension) error {
		// What was never declared stays as it is. What was removed stays nil, and so gets its default.
		want := *change.Desired
		if change.Previous.Version == nil {
			want.Version = cmp.Or(want.Version, &live.Version)
		}
		if change.Previous.Schema == nil {
			want.Schema = cmp.Or(want.Schema, &live.Schema)
		}
		if sdk.Value(want.Version) == live.Version && sdk.Value(want.Schema) == live.Schema {
			return nil
		}
		o, err := offerOf(ctx, conn, &want)
		if err != nil {
			return err
		}
		if err := upgrade(ctx, conn, *want.Name, live, o); err != nil {
			return err
		}
		return move(ctx, conn, *want.Name, live, o)
	})
}

func upgrade(ctx context.Context, conn *postgresql.Conn, name string, live *extension, o *offer) error {
	if o.Version == live.Version {
		return nil
	}
	err := conn.ExecAs(ctx, append(o.actors(), live.Owner), "ALTER EXTENSION "+postgresql.Ident(name)+" UPDATE TO "+postgresql.Literal(o.Version))
	if err != nil && strings.Contains(err.Error(), "no update path") {
		return fault.New(fault.InvalidRequest, "the extension %q has version %s, and PostgreSQL has no way from there to %s: set Version to %[2]q. "+
			"If this is a rollback, continue it and skip this resource", name, live.Version, o.Version)
	}
	return explain(name, err)
}

func move(ctx context.Context, conn *postgresql.Conn, name string, live *extension, o *offer) error {
	if err := o.checkSchema(conn.Database); err != nil || o.Schema == live.Schema {
		return err
	}
	statement := "ALTER EXTENSION " + postgresql.Ident(name) + " SET SCHEMA " + postgresql.Ident(o.Schema)
	err := conn.ExecAs(ctx, append(o.actors(), live.Owner), statement)
	if refusal := postgresql.Refusal(err); refusal != nil && fault.Is(err, fault.AccessDenied) {
		return fault.New(fault.AccessDenied, "the admin may not move the extension's objects (%w): have a superuser run %s, or set Schema to %q", refusal, statement, live.Schema)
	}
	return err
}
