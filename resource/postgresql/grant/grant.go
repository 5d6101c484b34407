// Package grant is Outboard::PostgreSQL::Grant.
package grant

import (
	"context"
	_ "embed"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = engine.Define(engine.Definition[db.Config, Model]{
	Schema:   source,
	Key:      []string{"Server", "Role", "Database", "ObjectType", "Schema", "Object", "FutureObjectsOf"},
	Validate: validate,
	Open: func(env engine.Env, config db.Config) (engine.Handlers[Model], error) {
		return handlers{postgresql.NewClient(env, config)}, nil
	},
})

type handlers struct{ *postgresql.Client }

func (h handlers) connect(ctx context.Context, s scope) (*postgresql.Conn, error) {
	if s.objectType == onDatabase {
		return h.Connect(ctx, s.server)
	}
	return h.ConnectTo(ctx, s.server, s.database)
}

func (h handlers) survey(ctx context.Context, s scope) (*survey, error) {
	conn, err := h.connect(ctx, s)
	if err != nil {
		return nil, err
	}
	return takeSurvey(ctx, conn, s)
}

// revise surveys the scope and changes it in one transaction, so no session sees a state in between.
func (h handlers) revise(ctx context.Context, s scope, decide func(*survey) (*goal, error)) error {
	conn, err := h.connect(ctx, s)
	if err != nil {
		return err
	}
	return conn.Transact(ctx, func() error {
		live, err := takeSurvey(ctx, conn, s)
		if err != nil {
			return err
		}
		goal, err := decide(live)
		if goal == nil || err != nil {
			return err
		}
		return reach(ctx, conn, live, *goal)
	})
}

// Look has no stamp to go by, since privileges have no room for one.
func (h handlers) Look(ctx context.Context, change *engine.Change[Model]) (engine.Claim, error) {
	live, err := h.survey(ctx, scopeOf(change.Desired))
	if err != nil {
		return engine.ByAbsence, refuseMissing(err)
	}
	return engine.ByAbsence, live.checkFree()
}

func (h handlers) Create(ctx context.Context, change *engine.Change[Model]) error {
	s := scopeOf(change.Desired)
	want := goal{s.level().Expand(change.Desired.Privileges), change.Desired.GrantOption != nil && *change.Desired.GrantOption}
	return refuseMissing(h.revise(ctx, s, func(live *survey) (*goal, error) {
		// An earlier try did all or nothing. Anything else came from another grant since the first look.
		if live.shows(want) {
			return nil, nil
		}
		return &want, live.checkFree()
	}))
}

// refuseMissing is for Create, where what is missing is not the grant but something that it names.
func refuseMissing(err error) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.InvalidRequest, "cannot grant: %w", err)
	}
	return err
}

func (h handlers) Read(ctx context.Context, key *Model) (*Model, error) {
	live, err := h.survey(ctx, scopeOf(key))
	if err != nil {
		return nil, err
	}
	if err := live.checkHeld(); err != nil {
		return nil, err
	}
	privileges, option := live.summary()
	return &Model{Privileges: privileges, GrantOption: &option}, nil
}

func (h handlers) Update(ctx context.Context, change *engine.Change[Model]) error {
	s := scopeOf(change.Desired)
	return h.revise(ctx, s, func(live *survey) (*goal, error) {
		option := live.hasOptionThroughout()
		if change.Desired.GrantOption != nil {
			option = *change.Desired.GrantOption
		}
		return &goal{s.level().Expand(change.Desired.Privileges), option}, live.checkHeld()
	})
}

func (h handlers) Delete(ctx context.Context, change *engine.Change[Model]) error {
	return h.revise(ctx, scopeOf(change.Desired), func(live *survey) (*goal, error) {
		return &goal{}, live.checkHeld()
	})
}
