package custom

import (
	"context"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// call gathers what the type needs for the operation's next step. Secrets are fetched for each
// step, since they can rotate within the hour and nothing keeps them in between.
func (j *job) call(ctx context.Context, kind *Type, action engine.Action, properties map[string]any, id string) (Call, error) {
	w := j.op.Work
	call := Call{ID: id, Request: engine.Request{TypeName: kind.Name, Action: action, Token: j.op.Key, Stack: j.StackID, CallbackContext: w.Context}}
	switch w.Phase {
	case finishing:
		call.Token = w.Orphan
	case sweeping, undoing:
		call.Token += "-" + string(w.Phase)
	case deleting:
		call.Successor = j.record.successorOf(j.record.find(j.op.Key))
	}
	if j.RequestType == Update && action == engine.Delete {
		call.Successor = j.op.From
	}

	var err error
	if call.Config, err = j.Server.Config(ctx, j.env, kind.Service); err != nil {
		return call, err
	}
	resolver := &dynref.Resolver{AWS: j.env.AWS, Secrets: j.env.Secrets, Allow: func(path string, reference dynref.Reference) error {
		return j.references.allow(kind, path, reference)
	}}
	desired, fetched, failures := resolve(ctx, resolver, declared(properties))
	if names := slices.Sorted(maps.Keys(failures)); len(names) > 0 && action != engine.Delete {
		return call, failures[names[0]]
	}
	call.Properties, call.FromSecrets, call.Unresolved = jsonvalue.Raw(desired), fetched, failures

	switch {
	case w.Phase == restoring:
		// Without write-only values, so that the object gets them whatever became of it.
		call.Previous = jsonvalue.Raw(kind.WriteOnly.Omit(desired))
	case action == engine.Update, w.Phase == creating && j.RequestType == Update:
		// A secret's former value is lost. Its reference differs from any value, so the present one is set.
		previous := declared(j.OldResourceProperties)
		call.Previous = jsonvalue.Raw(jsonvalue.Rewrite(previous, func(path string, leaf any) any {
			if text, isText := leaf.(string); isText && !kind.WriteOnly.Cover(path) {
				if resolved, err := resolver.At(ctx, path, text); err == nil {
					return resolved
				}
			}
			return leaf
		}))
	}
	return call, nil
}

// resolve returns the properties whose references could be resolved, the names of those that had
// any, and what is wrong with the others.
func resolve(ctx context.Context, resolver *dynref.Resolver, properties map[string]any) (resolved map[string]any, fetched []string, failures map[string]error) {
	resolved, failures = map[string]any{}, map[string]error{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property := map[string]any{name: properties[name]}
		value, err := resolver.Value(ctx, property)
		if err != nil {
			failures[name] = err
			continue
		}
		maps.Copy(resolved, value.(map[string]any))
		if slices.ContainsFunc(slices.Collect(maps.Values(jsonvalue.Strings(property))), dynref.Contains) {
			fetched = append(fetched, name)
		}
	}
	return resolved, fetched, failures
}
