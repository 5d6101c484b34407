package resource_test

import (
	"context"
	"errors"
	"maps"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type object = map[string]any

// fenced holds a model of each database type. Each "pay_…" in it is a name that AllowedNames must cover.
var fenced = map[string]string{
	"MySQL::Database":       `{"Name": "pay_1"}`,
	"MySQL::Role":           `{"Name": "pay_1"}`,
	"MySQL::User":           `{"Name": "pay_1", "Password": "secret", "Roles": ["pay_2", "pay_3"]}`,
	"MySQL::Grant":          `{"User": "pay_1", "Database": "pay_2", "Table": "free", "Privileges": ["SELECT"]}`,
	"PostgreSQL::Database":  `{"Name": "pay_1", "Owner": "pay_2", "Settings": [{"Name": "role", "Value": "pay_3"}]}`,
	"PostgreSQL::Schema":    `{"Database": "pay_1", "Name": "free", "Owner": "pay_2"}`,
	"PostgreSQL::Extension": `{"Database": "pay_1", "Name": "citext", "Schema": "free"}`,
	"PostgreSQL::Role":      `{"Name": "pay_1", "MemberOf": ["pay_2", "pay_3"], "ReassignOwnedTo": "pay_4", "Settings": [{"Name": "role", "Value": "pay_5"}]}`,
	"PostgreSQL::Grant": `{"Role": "pay_1", "Database": "pay_2", "ObjectType": "TABLE", "Schema": "free", "Object": "*",
		"FutureObjectsOf": "pay_3", "Privileges": ["SELECT"]}`,
}

const secretARN = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db/main-AbCdEf"

// attempt runs one call, which can reach nothing, and says whether it tried to.
func attempt(t *testing.T, subject *engine.Type, action engine.Action, server, model string) (dialled bool, _ error) {
	t.Helper()
	env := engine.Env{Dial: func(context.Context, string, string) (net.Conn, error) {
		dialled = true
		return nil, errors.New("no server here")
	}}
	config := jsonvalue.Raw(object{subject.Service(): object{
		"Servers":      []any{object{"Name": "main", "Host": "127.0.0.1", "Username": "admin", "Password": "secret", "AllowedNames": []any{"other", "pay_*"}}},
		"AllowedNames": []any{"pay_*"},
	}})
	properties, err := jsonvalue.Object([]byte(model))
	if err != nil {
		t.Fatal(err)
	}
	properties["Server"] = server
	request := engine.Request{Action: action, Token: "token", Config: config}
	if action != engine.Create {
		if properties[engine.IDProperty], err = subject.Identify(env, config, maps.Clone(properties)); err != nil {
			t.Fatal(err)
		}
	}
	if request.Properties = jsonvalue.Raw(properties); action == engine.Update {
		request.Previous = request.Properties
	}
	synctest.Test(t, func(t *testing.T) { err = engine.ErrorOf(subject.Handle(t.Context(), env, request)) })
	return dialled, err
}

func TestEveryNameIsHeldAgainstAllowedNames(t *testing.T) {
	for _, subject := range resource.Catalog {
		if subject.Schema().Root.Properties["Server"] == nil {
			continue
		}
		t.Run(subject.Name(), func(t *testing.T) {
			model := fenced[subject.Service()+"::"+subject.Resource()]
			if dialled, err := attempt(t, subject, engine.Create, "main", model); !dialled {
				t.Fatalf("allowed names were refused: %v", err)
			}
			refused := func(action engine.Action, server, name, setting string) {
				t.Helper()
				outside := "x" + name
				dialled, err := attempt(t, subject, action, server, strings.Replace(model, name, outside, 1))
				if dialled || !fault.Is(err, fault.AccessDenied) || !strings.Contains(err.Error(), outside) || !strings.Contains(err.Error(), setting) {
					t.Errorf("%s of %s on %s: %v (dialled: %t)", action, outside, server, err, dialled)
				}
			}
			for i := range strings.Count(model, "pay_") {
				name := "pay_" + string(rune('1'+i))
				refused(engine.Create, "main", name, `AllowedNames of the `+subject.Service()+` server "main"`)
				refused(engine.Update, "main", name, "AllowedNames")
				refused(engine.Create, secretARN, name, subject.Service()+".AllowedNames")
			}
			for _, action := range []engine.Action{engine.Read, engine.Delete} {
				refused(action, "main", "pay_1", "AllowedNames")
			}
		})
	}
}

func TestADeleteCannotHandDataToAStranger(t *testing.T) {
	role := resource.Catalog.Find("Outboard::PostgreSQL::Role")
	if dialled, err := attempt(t, role, engine.Delete, "main", `{"Name": "pay_app", "ReassignOwnedTo": "stranger"}`); dialled || !fault.Is(err, fault.AccessDenied) {
		t.Errorf("got %v (dialled: %t)", err, dialled)
	}
}

func TestAGrantOnTheWholeServerIsOutsideTheFence(t *testing.T) {
	grant := resource.Catalog.Find("Outboard::MySQL::Grant")
	if dialled, err := attempt(t, grant, engine.Create, "main", `{"User": "pay_app", "Database": "*", "Privileges": ["SELECT"]}`); dialled || !fault.Is(err, fault.AccessDenied) {
		t.Errorf("got %v (dialled: %t)", err, dialled)
	}
}
