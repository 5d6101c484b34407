package stack

import (
	"context"
	"fmt"
	"sync"

	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const vaultSchema = `{
  "typeName": "Outboard::Bank::%s",
  "typeConfiguration": {"properties": {"Bank": {"type": "object", "properties": {"Branch": {"type": "string"}}}}},
  "properties": {"Id": {"type": "string"}, "Name": {"type": "string"}, "Size": {"type": "integer", "default": 1}, "Force": {"type": "boolean"}},
  "required": ["Name"],
  "readOnlyProperties": ["/properties/Id"],
  "createOnlyProperties": ["/properties/Name"],
  "writeOnlyProperties": ["/properties/Force"]
}`

type vaultModel struct {
	Name  *string `json:",omitzero"`
	Size  *int    `json:",omitzero"`
	Force *bool   `json:",omitzero"`
}

// bank is a vendor of objects that hold data. A Vault bears a stamp. A Box cannot, like a MySQL database.
type bank struct {
	mu     sync.Mutex
	vaults map[string]*vault // by name
	// actor is the stack whose command is running.
	actor string
	// intercept, if set, runs before and after each call, and its error is the call's.
	intercept func() error
	// deleted sees each object as it goes.
	deleted func(name string, v *vault)
}

type vault struct {
	size  int
	stamp string
	full  bool
	// owners has the stack that made the object, and any that has imported it.
	owners map[string]bool
}

func (b *bank) call(m *vaultModel, mustExist bool, do func(*vault) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.intercept != nil {
		if err := b.intercept(); err != nil {
			return err
		}
	}
	var err error = fault.New(fault.NotFound, "no such vault")
	if v := b.vaults[*m.Name]; v != nil || !mustExist {
		err = do(v)
	}
	if b.intercept != nil {
		if err := b.intercept(); err != nil {
			return err
		}
	}
	return err
}

func (b *bank) define(name string, stamps bool) *sdk.Type {
	type change = sdk.Change[vaultModel]
	write := func(do func(*change, *vault) error) func(context.Context, any, *change) error {
		return func(_ context.Context, _ any, c *change) error {
			return b.call(c.Desired, true, func(v *vault) error { return do(c, v) })
		}
	}
	resize := func(c *change, v *vault) error {
		if c.Desired.Size != nil && fmt.Sprint(*c.Desired.Size) == badSize {
			return fault.New(fault.InvalidRequest, "that size is unlucky")
		} else if c.Desired.Size != nil {
			v.size = *c.Desired.Size
		}
		return nil
	}
	return sdk.Define(&sdk.Service[any, any]{Name: "Bank", Open: func(sdk.Env, any) (any, error) { return b, nil }}, sdk.Definition[any, vaultModel]{
		Schema: fmt.Appendf(nil, vaultSchema, name), Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Name"}, OwnStamp: stamps}, Consent: "Force",
		Create: func(_ context.Context, _ any, c *change) error {
			return b.call(c.Desired, false, func(v *vault) error {
				if v != nil {
					return fault.New(fault.AlreadyExists, "the name is taken")
				}
				v = &vault{size: 1, owners: map[string]bool{b.actor: true}}
				if b.vaults[*c.Desired.Name] = v; stamps {
					v.stamp = c.Stamp
				}
				return resize(c, v)
			})
		},
		Read: func(_ context.Context, _ any, key *vaultModel) (live sdk.Object[vaultModel], _ error) {
			err := b.call(key, true, func(v *vault) error {
				live = sdk.Object[vaultModel]{Model: &vaultModel{Size: new(v.size)}, Stamp: v.stamp}
				return nil
			})
			return live, err
		},
		IsOwn: func(_ context.Context, _ any, m *vaultModel) (own bool, _ error) {
			err := b.call(m, true, func(v *vault) error { own = !v.full; return nil })
			return own, err
		},
		Update:  write(resize),
		Restamp: write(func(c *change, v *vault) error { v.stamp = c.Stamp; return nil }),
		Delete: write(func(c *change, v *vault) error {
			if v.full && !sdk.Value(c.Desired.Force) {
				return sdk.NeedsConsent(fault.New(fault.InvalidRequest, "%s holds data", *c.Desired.Name))
			}
			b.deleted(*c.Desired.Name, v)
			delete(b.vaults, *c.Desired.Name)
			return nil
		}),
		List: func(context.Context, any, *vaultModel, string) ([]sdk.Object[vaultModel], string, error) {
			return nil, "", nil
		},
	})
}
