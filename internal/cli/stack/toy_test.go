package stack

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// toySchema serves two types. A Thing is found by its Name, and takes a job of some seconds to make.
// A Ticket is made at once under a Serial that the vendor chooses.
const toySchema = `{
  "typeName": "Outboard::Toy::%s",
  "typeConfiguration": {"properties": {"Toy": {"type": "object", "properties": {"Host": {"type": "string"}, "Token": {"type": "string", "format": "password"}}}}},
  "properties": {
    "Id": {"type": "string"}, "Serial": {"type": "string"}, "Echo": {"type": "string"},
    "Name": {"type": "string"}, "Zone": {"type": "string"},
    "Size": {"type": "integer", "default": 1},
    "Link": {"type": "string", "default": ""},
    "Labels": {"type": "array", "insertionOrder": false, "items": {"type": "string"}},
    "Settings": {"type": "object", "minProperties": 1, "properties": {"Loud": {"type": "boolean"}, "Ignored": {"type": "string"}}},
    "Password": {"type": "string", "format": "password"},
    "Force": {"type": "boolean"}
  },
  "required": ["Name"],
  "readOnlyProperties": ["/properties/Id", "/properties/Serial", "/properties/Echo"],
  "createOnlyProperties": ["/properties/Name", "/properties/Zone"],
  "writeOnlyProperties": ["/properties/Password", "/properties/Force"]
}`

const (
	jobTime = 10 * time.Second
	// badSize is refused, but only after the object was made or its password set.
	badSize = "13"
)

// toys is the vendor. An object whose name starts with "precious" is deleted only with Force.
type toys struct {
	mu      sync.Mutex
	objects map[string]*toy // by Id part
	serial  int
	// writes lists what was done, as in "create a".
	writes []string
	// intercept, if set, runs before and after each call, and its error is the call's.
	intercept func() error
}

type toy struct {
	properties model
	stamp      string
	ready      time.Time
}

// catalog has a Thing, which is known by its name and takes a while to make, and a Ticket, whose
// serial the vendor chooses.
func (v *toys) catalog() (catalog engine.Catalog) {
	for name, identity := range map[string]sdk.Identity{
		"Thing":  {Kind: sdk.Named, Key: []string{"Name"}},
		"Ticket": {Kind: sdk.Stamped, Key: []string{"Serial"}, OwnStamp: true},
	} {
		h := toyHandlers{v, identity.Key[0]}
		service := &sdk.Service[any, any]{Name: "Toy", Open: func(sdk.Env, any) (any, error) { return v, nil }}
		catalog = append(catalog, sdk.Define(service, sdk.Definition[any, model]{
			Schema: fmt.Appendf(nil, toySchema, name), Identity: identity,
			Consent: "Force", Find: h.Find, Create: h.Create, Read: h.Read, Update: h.Update, Delete: h.Delete, List: h.List,
		}))
	}
	return catalog
}

// names lists all objects, those still being made too.
func (v *toys) names() string {
	var names []string
	for _, object := range v.objects {
		names = append(names, fmt.Sprint(object.properties["Name"]))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

type toyHandlers struct {
	*toys
	key string
}

func (h toyHandlers) call(key model, do func(*toy) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.intercept != nil {
		if err := h.intercept(); err != nil {
			return err
		}
	}
	err := do(h.objects[fmt.Sprint(key[h.key])])
	if h.intercept != nil {
		if err := h.intercept(); err != nil {
			return err
		}
	}
	return err
}

func (h toyHandlers) existing(key model, do func(*toy) error) error {
	return h.call(key, func(object *toy) error {
		if object == nil || time.Now().Before(object.ready) {
			return fault.New(fault.NotFound, "no such toy")
		}
		return do(object)
	})
}

// Find sees a Thing that is still being made too.
func (h toyHandlers) Find(_ context.Context, _ any, m *model) (found []sdk.Object[model], _ error) {
	err := h.call(*m, func(*toy) error {
		for key, object := range h.objects {
			if key == object.properties[h.key] && (h.key == "Serial" || key == (*m)["Name"]) {
				found = append(found, sdk.Object[model]{Model: new(jsonvalue.Without(object.properties)), Stamp: object.stamp})
			}
		}
		return nil
	})
	return found, err
}

func (h toyHandlers) Create(_ context.Context, _ any, change *sdk.Change[model]) error {
	desired, made := *change.Desired, new(toy)
	var progress struct{ Link any }
	if err := change.Resume(&progress); err != nil {
		return err
	} else if progress.Link != nil && progress.Link != desired["Link"] {
		return fault.New(fault.InternalFailure, "the progress has changed")
	}
	progress.Link = desired["Link"]
	err := h.call(desired, func(*toy) error {
		for _, made = range h.objects {
			if h.key == "Name" && made.stamp == change.Stamp {
				return nil
			}
		}
		h.serial++
		made = &toy{properties: model{"Name": desired["Name"], "Serial": fmt.Sprint("s", h.serial)}, stamp: change.Stamp}
		if h.key == "Name" {
			made.ready = time.Now().Add(jobTime)
		}
		h.objects[fmt.Sprint(made.properties[h.key])] = made
		h.writes = append(h.writes, fmt.Sprint("create ", desired["Name"]))
		return nil
	})
	if err != nil {
		return err
	}
	desired[h.key] = made.properties[h.key]
	if time.Now().Before(made.ready) {
		return sdk.Wait(jobTime/2, "still making it")
	}
	return h.existing(desired, func(object *toy) error { return object.set(desired, nil) })
}

func (object *toy) set(desired, previous model) error {
	if password := desired["Password"]; password != nil && password != previous["Password"] {
		object.properties["Password"] = password
	}
	if jsonvalue.Text(desired["Size"]) == badSize {
		return fault.New(fault.InvalidRequest, "that size is unlucky")
	}
	maps.Copy(object.properties, jsonvalue.Without(desired, "Password", "Force"))
	if settings, ok := desired["Settings"].(model); ok {
		object.properties["Settings"] = jsonvalue.Without(settings, "Ignored")
	}
	return nil
}

func (h toyHandlers) Read(_ context.Context, _ any, key *model) (sdk.Object[model], error) {
	var live model
	return sdk.Object[model]{Model: &live}, h.existing(*key, func(object *toy) error {
		live = jsonvalue.Without(object.properties)
		live["Echo"] = fmt.Sprint(live["Link"])
		return nil
	})
}

func (h toyHandlers) Update(_ context.Context, _ any, change *sdk.Change[model]) error {
	return h.existing(*change.Desired, func(object *toy) error {
		h.writes = append(h.writes, fmt.Sprint("update ", object.properties["Name"]))
		return object.set(*change.Desired, *change.Previous)
	})
}

func (h toyHandlers) Delete(_ context.Context, _ any, change *sdk.Change[model]) error {
	return h.existing(*change.Desired, func(object *toy) error {
		name := fmt.Sprint(object.properties["Name"])
		if strings.HasPrefix(name, "precious") && (*change.Desired)["Force"] != true {
			return sdk.NeedsConsent(fault.New(fault.InvalidRequest, "it holds data"))
		}
		h.writes = append(h.writes, "delete "+name)
		delete(h.objects, fmt.Sprint(object.properties[h.key]))
		return nil
	})
}

// List gives one object a page.
func (h toyHandlers) List(_ context.Context, _ any, _ *model, token string) ([]sdk.Object[model], string, error) {
	for _, key := range slices.Sorted(maps.Keys(h.objects)) {
		if key > token {
			return []sdk.Object[model]{{Model: &model{h.key: key}}}, key, nil
		}
	}
	return nil, "", nil
}
