package custom

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// call gathers what the type needs for the operation's next step. Secrets are fetched for each
// step, since they can rotate within the hour and nothing keeps them in between.
func (r *run) call(ctx context.Context, kind *Type, action engine.Action, properties map[string]any, id string) (Call, error) {
	w := r.op.Work
	call := Call{ID: id, Request: engine.Request{TypeName: kind.Name, Action: action, Token: r.op.Key, CallbackContext: w.Context}}
	switch w.Phase {
	case finishing:
		call.Token = w.Orphan
	case sweeping, undoing:
		call.Token += "-" + string(w.Phase)
	case deleting:
		call.Successor = r.record.successorOf(r.record.find(r.op.Key))
	}
	if r.RequestType == Update && action == engine.Delete {
		call.Successor = r.op.From
	}

	var err error
	if call.Config, err = r.Server.Config(ctx, r.env, kind.Service); err != nil {
		return call, err
	}
	resolver := &dynref.Resolver{AWS: r.env.AWS, Secrets: r.env.Secrets, Allow: func(path string, reference dynref.Reference) error {
		return r.allow(kind, path, reference)
	}}
	desired, fetched, failures := resolve(ctx, resolver, declared(properties))
	if names := slices.Sorted(maps.Keys(failures)); len(names) > 0 && action != engine.Delete {
		return call, failures[names[0]]
	}
	call.Properties, call.FromSecrets, call.Unresolved = jsonvalue.Raw(desired), fetched, failures

	switch {
	case w.Phase == restoring:
		// Without write-only values, so that the object gets them whatever became of it.
		call.Previous = jsonvalue.Raw(jsonvalue.Without(desired, kind.WriteOnly...))
	case action == engine.Update, w.Phase == creating && r.RequestType == Update:
		// A secret's former value is lost. Its reference differs from any value, so the present one is set.
		previous := declared(r.OldResourceProperties)
		resolved, _, _ := resolve(ctx, resolver, jsonvalue.Without(previous, kind.WriteOnly...))
		maps.Copy(previous, resolved)
		call.Previous = jsonvalue.Raw(previous)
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
		if dynref.Contains(jsonvalue.Text(property)) {
			fetched = append(fetched, name)
		}
	}
	return resolved, fetched, failures
}

// allow keeps a template's author from reading, through the function's role, whatever that can read.
func (r *run) allow(kind *Type, path string, reference dynref.Reference) error {
	name := r.arnOf(reference)
	if !slices.ContainsFunc(r.AllowedReferences, func(prefix string) bool { return prefix != "" && strings.HasPrefix(name, prefix) }) {
		return fault.New(fault.AccessDenied,
			"templates may not refer to %s: add a prefix of that ARN to the function's OUTBOARD_ALLOWED_REFERENCES", name)
	}
	if property, _, _ := strings.Cut(strings.ReplaceAll(path, "[", "."), "."); reference.Confidential() && !slices.Contains(kind.WriteOnly, property) {
		return fault.New(fault.InvalidRequest,
			"only a write-only property can hold a secret, since the others show in ids, attributes and messages")
	}
	return nil
}

// arnOf spells a plain name as the ARN that it has in the function's own account and region.
func (r *run) arnOf(reference dynref.Reference) string {
	if strings.HasPrefix(reference.Name, "arn:") {
		return reference.Name
	}
	service, resource := "ssm", "parameter/"+strings.TrimPrefix(reference.Name, "/")
	if reference.Service == dynref.SecretsManager {
		service, resource = "secretsmanager", "secret:"+reference.Name
	}
	return fmt.Sprintf("arn:%s:%s:%s:%s:%s", r.self.Partition, service, r.self.Region, r.self.AccountID, resource)
}
