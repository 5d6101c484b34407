package custom_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
)

func TestWhatAnExtraTypeIsTold(t *testing.T) {
	scenario(t, func(w *world) {
		var calls []string
		w.server.Extras = []custom.Type{{
			Name: "Custom::Extra", Service: "Shop", WriteOnly: []string{"Key"},
			Owns: func(id string, properties map[string]any) bool { return id == properties["Name"] || id == "renamed" },
			Plan: func(context.Context, engine.Env, custom.Call) (custom.Plan, error) { return custom.InPlace, nil },
			Handle: func(_ context.Context, _ engine.Env, call custom.Call) engine.Event {
				calls = append(calls, fmt.Sprintf("%s %s %s previous=%s fetched=%s unresolved=%s successor=%s", call.Action, call.ID,
					call.Properties, call.Previous, call.FromSecrets, slices.Collect(maps.Keys(call.Unresolved)), call.Successor))
				return engine.Event{OperationStatus: engine.Success, ResourceModel: props{"Id": "renamed"}}
			},
		}}
		w.vault(map[string]string{"app/new": "value"})
		r := &customtest.Resource{
			Type: "Custom::Extra", LogicalID: "Extra", ID: "a", Properties: props{"Name": "a", "Key": "{{resolve:secretsmanager:app/gone}}"},
		}
		// In the rollback of a failed Update, the id fits the new properties and not the old.
		w.must(w.Send(w.Request("Update", r, "a", props{"Name": "a"}, props{"Name": "never"})).Err())
		calls = nil
		w.must(w.Update(r, props{"Name": "b", "Key": "{{resolve:secretsmanager:app/new}}", "ServiceTimeout": 60}))
		w.must(w.Delete(r))
		if diff := cmp.Diff([]string{
			`UPDATE a {"Key":"value","Name":"b"} previous={"Key":"{{resolve:secretsmanager:app/gone}}","Name":"a"} fetched=[Key] unresolved=[] successor=`,
			`DELETE a {"Name":"a"} previous= fetched=[] unresolved=[Key] successor=renamed`,
			`DELETE renamed {"Key":"value","Name":"b"} previous= fetched=[Key] unresolved=[] successor=`,
		}, calls); diff != "" {
			w.Error(diff)
		}
	})
}
