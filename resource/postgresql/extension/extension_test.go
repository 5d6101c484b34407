package extension

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/typetest"
)

const extensions = "FROM pg_extension WHERE oid >= 16384"

func openShop(t *testing.T, s postgresqltest.Server) {
	t.Helper()
	s.OpenShop(t, "toolsmith")
	s.Exec(t, "shop", "CREATE SCHEMA tools AUTHORIZATION toolsmith")
}

func TestSuites(t *testing.T) {
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		openShop(t, s)
		typetest.Run(t, typetest.Subject{
			Type:     Type,
			Required: map[string]string{"Schema": "only a superuser can move a trusted extension"},
			NoDrift:  map[string]string{"Schema": "see TestMoving", "Version": "an upgrade cannot be undone; see TestUpgrading"},
			Start: func(stage *typetest.Stage) typetest.Vendor {
				s.Exec(stage, "shop", append(s.Query(stage, "shop", "SELECT format('DROP EXTENSION %I', extname) "+extensions), "CREATE EXTENSION tcn")...)
				return typetest.Vendor{
					Config: s.Config(),
					Inventory: func() []string {
						return append(s.Inventory(stage), s.Query(stage, "shop", "SELECT extname, extversion, extnamespace::regnamespace "+extensions)...)
					},
					Random: func(r *rand.Rand, previous typetest.Model) typetest.Model {
						if previous != nil {
							return previous
						}
						m := typetest.Model{"Server": "main", "Database": "shop", "Name": []string{"citext", "btree_gin", "pg_trgm"}[r.IntN(3)]}
						dbstack.Maybe(r, m, "Schema", "tools", "public")
						return m
					},
				}
			},
		})
	})
}

func named(name string, properties ...string) dbstack.Model {
	m := dbstack.Model{"Database": "shop", "Name": name}
	for i := 0; i < len(properties); i += 2 {
		m[properties[i]] = properties[i+1]
	}
	return m
}

func TestUpgrading(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		old, later := named("intarray", "Version", "1.2"), named("intarray", "Version", "1.3")
		id := s.MustCreate(old)
		s.MustNotWrite(id, named("intarray"))
		s.Reads(id, "Version", `"1.2"`)
		s.Must(s.Update(id, old, later))
		s.Refused(s.Update(id, later, old), fault.InvalidRequest, `set Version to "1.3"`, "rollback")
		s.Must(s.Update(id, later, named("intarray")))
		s.Reads(id, "Version", `"1.5"`)
		if comment := s.Query(t, "shop", "SELECT obj_description(oid) "+extensions); !strings.HasPrefix(comment[0], "functions, operators") {
			t.Errorf("the extension's description is now %q", comment)
		}
	})
}

func TestMoving(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		moved := named("citext", "Schema", "tools")
		id := s.MustCreate(named("citext"))
		s.Reads(id, "Schema", `"public"`)
		s.Refused(s.Update(id, named("citext"), moved), fault.AccessDenied, `have a superuser run ALTER EXTENSION "citext" SET SCHEMA "tools"`)
		s.Exec(t, "", "ALTER ROLE admin SUPERUSER")
		defer s.Exec(t, "", "ALTER ROLE admin NOSUPERUSER")
		s.Must(s.Update(id, named("citext"), moved))
		s.Must(s.Update(id, moved, named("citext")))
		s.Reads(id, "Schema", `"public"`)
	})
}

func TestRefusalsSayWhich(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		for _, c := range []struct {
			model dbstack.Model
			code  fault.Code
			want  string
		}{
			{named("absent"), fault.InvalidRequest, "is not installed on this server"},
			{named("file_fdw"), fault.AccessDenied, "is not allowed"},
			{named("citext", "Version", "0.1"), fault.InvalidRequest, "choose from 1.4"},
			{named("citext", "Schema", "absent"), fault.InvalidRequest, "SchemaName"},
			{named("earthdistance"), fault.InvalidRequest, "DependsOn"},
		} {
			_, err := s.Create(c.model)
			s.Refused(err, c.code, c.want)
		}

		id := s.MustCreate(named("citext"))
		s.Allows(t, "owner", "shop", "CREATE TABLE people (email citext)", "INSERT INTO people VALUES ('A@example.com')")
		s.Refused(s.Delete(id, nil), fault.InvalidRequest, "column email of table public.people")
		s.Allows(t, "owner", "shop", "SELECT 1 / count(*) FROM people WHERE email = 'a@example.com'", "ALTER TABLE people ALTER email TYPE text")
		s.Must(s.Delete(id, nil))
	})
}

func TestCosts(t *testing.T) {
	postgresqltest.Run(t, Type, func(t *testing.T, s postgresqltest.Bench) {
		openShop(t, s.Server)
		id := s.MustCreate(named("citext"))
		s.Costs("create", dbstack.Cost{Connections: 1, RoundTrips: 10})
		s.Reads(id, "Schema", `"public"`)
		s.Costs("read", dbstack.Cost{Connections: 1, RoundTrips: 2})
		s.MustNotWrite(id, named("citext", "Schema", "public"))
		s.Costs("an update that changes nothing", dbstack.Cost{Connections: 1, RoundTrips: 5})
		s.Must(s.Delete(id, nil))
		s.Costs("delete", dbstack.Cost{Connections: 1, RoundTrips: 6})
	})
}
