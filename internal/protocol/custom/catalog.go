package custom

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// typeProperty names the type where the resource's own type name does not.
const typeProperty = "OutboardType"

// NameOf returns what a registry type is called as a custom resource.
func NameOf(t *engine.Type) string { return "Custom::" + t.Service() + t.Resource() }

// typeOf returns the type that a request is for.
func (s *Server) typeOf(r Request) (*Type, error) {
	kind, name := s.find(r.ResourceType), r.ResourceType
	if value, ok := r.ResourceProperties[typeProperty]; ok && kind == nil {
		name = fmt.Sprint(value)
		kind = s.find(name)
	} else if other := s.find(fmt.Sprint(value)); ok && r.RequestType != Delete && (other == nil || other.Name != kind.Name) {
		return nil, fmt.Errorf("%s says %v, but the resource is a %s: remove the property", typeProperty, value, name)
	}
	// OutboardType can change, and which properties a clean-up Delete brings is not documented.
	if name != r.ResourceType && r.RequestType == Delete && (kind == nil || !kind.Owns(r.PhysicalResourceID, declared(r.ResourceProperties))) {
		if i := slices.IndexFunc(s.Catalog, func(t *engine.Type) bool { return t.Owns(r.PhysicalResourceID) }); i >= 0 {
			kind = s.describe(s.Catalog[i])
		}
	}
	if kind != nil {
		return kind, nil
	}

	var names []string
	for _, t := range s.Catalog {
		names = append(names, NameOf(t))
	}
	for _, extra := range s.Extras {
		names = append(names, extra.Name)
	}
	return nil, fmt.Errorf("%q is not a type of this function, which has %s (or name the registry type in an %s property)%s",
		name, strings.Join(names, ", "), typeProperty, schema.Suggest(name, names))
}

func (s *Server) find(name string) *Type {
	if i := slices.IndexFunc(s.Extras, func(extra Type) bool { return extra.Name == name }); i >= 0 {
		return &s.Extras[i]
	}
	// Two organisations' types can share this name. OutboardType then tells them apart.
	if named := slices.DeleteFunc(slices.Clone(s.Catalog), func(t *engine.Type) bool { return NameOf(t) != name }); len(named) == 1 {
		return s.describe(named[0])
	}
	if t := s.Catalog.Find(name); t != nil {
		return s.describe(t)
	}
	return nil
}

// registered is a type of the catalogue.
type registered struct {
	*engine.Type
	handler engine.Handler
}

func (s *Server) describe(t *engine.Type) *Type {
	r := registered{t, s.Handler}
	return &Type{
		Name: NameOf(t), Service: t.Service(),
		CreateOnly: t.Schema().CreateOnly, WriteOnly: t.Schema().WriteOnly, ReadOnly: t.Schema().ReadOnly,
		Owns: func(id string, _ map[string]any) bool { return t.Owns(id) },
		Plan: r.plan, Handle: r.handle,
	}
}

func (r registered) handle(ctx context.Context, env engine.Env, call Call) engine.Event {
	request := call.Request
	request.TypeName = r.Name()
	properties, err := jsonvalue.Object(request.Properties)
	if err != nil {
		return engine.Failure(err)
	}
	if call.ID != "" {
		properties[engine.IDProperty] = call.ID
	}
	request.Properties = jsonvalue.Raw(properties)
	if previous, err := jsonvalue.Object(request.Previous); err == nil && request.Action == engine.Update {
		// The plan has found that these agree with the object, however they were once spelt.
		request.Previous = jsonvalue.Raw(jsonvalue.Without(previous, r.Schema().CreateOnly...))
	}
	event := r.handler(ctx, env, request)
	// CloudFormation cannot import into a custom resource.
	event.Message = strings.Replace(event.Message, engine.ImportAdvice, "declare it as the registry type "+r.Name()+" and "+engine.ImportAdvice, 1)
	return event
}

// plan cannot go by the two sets of properties alone. The rollback of a failed replacement looks
// like a second replacement, while its id still names the original.
func (r registered) plan(ctx context.Context, env engine.Env, call Call) (Plan, error) {
	given, err := jsonvalue.Object(call.Properties)
	if err != nil {
		return "", err
	}
	desired, problems := r.Check(given)
	if err := problems.Err(fault.InvalidRequest); err != nil {
		return "", err
	}
	// What is wrong with the old properties must not block the rollback away from them.
	former, _ := jsonvalue.Object(call.Previous)
	previous, _ := r.Check(former)
	changed := r.Schema().Replaces(r.Schema().WithDefaults(previous, nil), r.Schema().WithDefaults(desired, nil))
	if len(changed) == 0 {
		return InPlace, nil
	}
	// The id stays unknown where the vendor chooses it or a relay holds the configuration.
	id, _ := r.Identify(env, call.Config, given)
	if id != "" && id != call.ID {
		return Replace, nil
	}

	event := r.handle(ctx, env, Call{ID: call.ID, Request: engine.Request{Action: engine.Read, Config: call.Config}})
	if err := engine.ErrorOf(event); fault.Is(err, fault.NotFound) {
		return Replace, nil
	} else if err != nil {
		return "", err
	}
	live := event.ResourceModel
	fits := func(properties map[string]any) bool {
		properties = r.Schema().WithDefaults(properties, nil)
		maps.DeleteFunc(properties, func(name string, _ any) bool { return !slices.Contains(changed, name) })
		return len(r.Schema().Diff(properties, live)) == 0
	}
	removed := slices.ContainsFunc(changed, func(name string) bool { return desired[name] == nil })
	switch {
	case fits(desired) && !fits(previous):
		return Restore, nil
	case fits(desired) && (id != "" || !removed):
		return InPlace, nil
	case id != "":
		return "", fault.New(fault.NotUpdatable,
			"changing %s takes a new object, which cannot have the old one's name while that exists: change the name too", strings.Join(changed, " and "))
	default:
		return Replace, nil
	}
}
