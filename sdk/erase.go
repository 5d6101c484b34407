package sdk

import (
	"context"
	"fmt"
	"reflect"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// properties is a model as the engine has it.
type properties = map[string]any

// erased returns the definition without its Go types. A handler that is nil stays nil.
func (d Definition[Client, Model]) erased() engine.Definition {
	e := engine.Definition{
		Schema: d.Schema, Identity: d.Identity.erased(), Model: reflect.TypeFor[Model](), Consent: d.Consent,
		BeforeCreate: eraseChange(d.BeforeCreate), Create: eraseChange(d.Create), Update: eraseChange(d.Update), Delete: eraseChange(d.Delete),
		Restamp: eraseChange(d.Restamp), CanStamp: eraseQuery(d.CanStamp, unchanged), IsOwn: eraseQuery(d.IsOwn, unchanged),
		IsWhole: eraseQuery(d.IsWhole, unchanged), Read: eraseQuery(d.Read, eraseObject), Find: eraseQuery(d.Find, eraseObjects),
	}
	if d.Validate != nil {
		e.Validate = func(m properties) Problems { return d.Validate(toModel[Model](m)) }
	}
	if d.Warn != nil {
		e.Warn = func(m properties) Problems { return d.Warn(toModel[Model](m)) }
	}
	if d.Permit != nil {
		e.Permit = func(client any, m properties) error { return d.Permit(as[Client](client), toModel[Model](m)) }
	}
	for _, need := range d.Needs {
		e.Needs = append(e.Needs, engine.Need(need))
	}
	if d.Complete != nil {
		e.Complete = func(client any, m properties) (properties, error) {
			model := toModel[Model](m)
			err := d.Complete(as[Client](client), model)
			return fromModel(model), err
		}
	}
	if d.List != nil {
		e.List = func(ctx context.Context, client any, filter properties, token string) ([]engine.Object, string, error) {
			objects, next, err := d.List(ctx, as[Client](client), toModel[Model](filter), token)
			return eraseObjects(objects), next, err
		}
	}
	return e
}

func eraseChange[Client, Model any](handler func(context.Context, Client, *Change[Model]) error) engine.ChangeHandler {
	if handler == nil {
		return nil
	}
	return func(ctx context.Context, client any, step *engine.Step) error {
		change := &Change[Model]{Desired: toModel[Model](step.Desired), Previous: toModel[Model](step.Previous), Stamp: step.Stamp, step: step}
		defer func() {
			if step.Desired = fromModel(change.Desired); change.progress != nil {
				step.Progress = jsonvalue.Raw(change.progress)
			}
		}()
		return handler(ctx, as[Client](client), change)
	}
}

func eraseQuery[Client, Model, Answer, Erased any](
	handler func(context.Context, Client, *Model) (Answer, error), erase func(Answer) Erased,
) func(context.Context, any, properties) (Erased, error) {
	if handler == nil {
		return nil
	}
	return func(ctx context.Context, client any, m properties) (Erased, error) {
		answer, err := handler(ctx, as[Client](client), toModel[Model](m))
		return erase(answer), err
	}
}

func unchanged(answer bool) bool { return answer }

func eraseObject[Model any](object Object[Model]) engine.Object {
	return engine.Object{Model: fromModel(object.Model), Stamp: object.Stamp, Created: object.Created, Document: object.Document}
}

func eraseObjects[Model any](objects []Object[Model]) []engine.Object {
	erased := make([]engine.Object, len(objects))
	for i, object := range objects {
		erased[i] = eraseObject(object)
		erased[i].Document = nil // A long list should not keep the vendor's replies alive.
	}
	return erased
}

// as also accepts nil, where T is an interface.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

func toModel[Model any](m properties) *Model {
	model := new(Model)
	convert(m, model)
	return model
}

func fromModel[Model any](model *Model) (m properties) {
	if model != nil {
		m = properties{}
		convert(model, &m)
	}
	return m
}

func convert(from, to any) {
	if err := jsonvalue.Convert(from, to); err != nil {
		panic(fmt.Sprintf("the model does not fit the schema; run `make generate`: %v", err))
	}
}
