package sdk_test

import (
	"context"
	"fmt"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// A switchboard stands in for a vendor's client, and Flag for a generated model.
type (
	switchboard map[string]bool
	Flag        struct {
		Id, Name *string `json:",omitzero"`
		On       *bool   `json:",omitzero"`
	}
)

const flagSchema = `{
	"typeName": "Acme::Switchboard::Flag",
	"properties": {"Id": {"type": "string"}, "Name": {"type": "string", "minLength": 1}, "On": {"type": "boolean"}},
	"required": ["Name", "On"],
	"createOnlyProperties": ["/properties/Name"],
	"readOnlyProperties": ["/properties/Id"],
	"typeConfiguration": {"properties": {"Switchboard": {"type": "object", "properties": {"Site": {"type": "string"}}}}}
}`

// A type for a vendor without an HTTP API has handlers of its own. Package rest writes them for one with.
func ExampleDefine() {
	flags := switchboard{}
	service := &sdk.Service[struct{ Site string }, switchboard]{
		Name: "Switchboard",
		Open: func(sdk.Env, struct{ Site string }) (switchboard, error) { return flags, nil },
	}
	flag := sdk.Define(service, sdk.Definition[switchboard, Flag]{
		Schema:   []byte(flagSchema),
		Identity: sdk.Identity{Kind: sdk.Upsert, Key: []string{"Name"}},
		Read: func(_ context.Context, flags switchboard, key *Flag) (sdk.Object[Flag], error) {
			on, exists := flags[*key.Name]
			if !exists {
				return sdk.Object[Flag]{}, fault.New(fault.NotFound, "there is no flag %q", *key.Name)
			}
			return sdk.Object[Flag]{Model: &Flag{On: &on}}, nil
		},
		Update: func(_ context.Context, flags switchboard, change *sdk.Change[Flag]) error {
			flags[*change.Desired.Name] = *change.Desired.On
			return nil
		},
		Delete: func(_ context.Context, flags switchboard, change *sdk.Change[Flag]) error {
			delete(flags, *change.Desired.Name)
			return nil
		},
		List: func(_ context.Context, flags switchboard, _ *Flag, _ string) (all []sdk.Object[Flag], next string, err error) {
			for name := range flags {
				all = append(all, sdk.Object[Flag]{Model: &Flag{Name: &name}})
			}
			return all, "", nil
		},
	})
	fmt.Println(flag.Name())
	// Output: Acme::Switchboard::Flag
}

func ExampleProblems() {
	validate := func(m *Flag) (problems sdk.Problems) {
		if sdk.Value(m.Name) == "maintenance" && sdk.Value(m.On) {
			problems.Add("On", "cannot be true for the flag %q: turn it on by hand", *m.Name)
		}
		return problems
	}
	fmt.Println(validate(&Flag{Name: new("maintenance"), On: new(true)})[0])
	// Output: On: cannot be true for the flag "maintenance": turn it on by hand
}
