package engine

import (
	"context"
	"encoding/json"
	"io"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// properties is a decoded model. The life cycle works on these, and so needs no type parameter.
type properties = map[string]any

// vendor is a type's Handlers with the model's Go type erased.
type vendor interface {
	complete(m properties) (properties, error)
	look(ctx context.Context, s *step, key properties) (Claim, error)
	change(ctx context.Context, action Action, s *step) error
	read(ctx context.Context, key properties) (properties, error)
	list(ctx context.Context, filter properties, token string) ([]properties, string, error)
	close() error
}

// step is a Change with the model's Go type erased. A handler's call updates it.
type step struct {
	desired, previous properties
	stamp             string
	progress          json.RawMessage
	unobservable      []string
	// made is Desired as the handler left it, with the id if the vendor chose one.
	made properties
}

type typed[M any] struct{ Handlers[M] }

func (v typed[M]) complete(m properties) (properties, error) {
	completer, ok := v.Handlers.(Completer[M])
	if !ok {
		return m, nil
	}
	model := toModel[M](m)
	err := completer.Complete(model)
	return fromModel(model), err
}

func (v typed[M]) look(ctx context.Context, s *step, key properties) (claim Claim, err error) {
	if looker, ok := v.Handlers.(Looker[M]); ok {
		err = v.with(s, func(change *Change[M]) error {
			claim, err = looker.Look(ctx, change)
			return err
		})
		return claim, err
	}
	switch _, err := v.Read(ctx, toModel[M](key)); {
	case err == nil:
		return ByAbsence, fault.New(fault.AlreadyExists, "it exists already")
	case fault.Is(err, fault.NotFound):
		return ByAbsence, nil
	default:
		return ByAbsence, err
	}
}

func (v typed[M]) change(ctx context.Context, action Action, s *step) error {
	handler := map[Action]func(context.Context, *Change[M]) error{Create: v.Create, Update: v.Update, Delete: v.Delete}[action]
	return v.with(s, func(change *Change[M]) error { return handler(ctx, change) })
}

// with keeps what the handler has learnt even if it then panics, so that nothing made is forgotten.
func (v typed[M]) with(s *step, handle func(*Change[M]) error) error {
	change := &Change[M]{Desired: toModel[M](s.desired), Previous: toModel[M](s.previous), Stamp: s.stamp, saved: s.progress}
	defer func() {
		s.made, s.unobservable = fromModel(change.Desired), change.unobservable
		if change.progress != nil {
			s.progress = must(json.Marshal(change.progress))
		}
	}()
	return handle(change)
}

func (v typed[M]) read(ctx context.Context, key properties) (properties, error) {
	model, err := v.Read(ctx, toModel[M](key))
	if err != nil {
		return nil, err
	}
	return fromModel(model), nil
}

func (v typed[M]) list(ctx context.Context, filter properties, token string) ([]properties, string, error) {
	models, next, err := v.List(ctx, toModel[M](filter), token)
	keys := make([]properties, len(models))
	for i, model := range models {
		keys[i] = fromModel(model)
	}
	return keys, next, err
}

func (v typed[M]) close() error {
	if closer, ok := v.Handlers.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func toModel[M any](m properties) *M {
	model := new(M)
	return must(model, jsonvalue.Convert(m, model))
}

func fromModel[M any](model *M) properties {
	m := properties{}
	return must(m, jsonvalue.Convert(*model, &m))
}
