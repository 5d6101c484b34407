// Package customdb is Custom::DB: a MySQL database and a user with all privileges on it, in the shape
// that tutorials taught. A first look at the server decides on a list of steps, and each step is an
// operation of one of the three MySQL types.
package customdb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/resource/mysql/database"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Type describes Custom::DB to the custom resource protocol.
func Type() custom.Type {
	return custom.Type{
		Name: "Custom::DB", Service: "MySQL",
		CreateOnly: []string{"DBName", "RDSEndpoint"},
		WriteOnly:  []string{"DBPassword", "RDSPassword", "ForceDelete"},
		Owns:       owns, Plan: plan, Handle: handle,
	}
}

// request is one call, checked.
type request struct {
	custom.Call
	env engine.Env
	// settings is the function's MySQL section, which supplies defaults for TLS and the allowed hosts.
	settings          db.Config
	desired, previous properties
}

func plan(ctx context.Context, env engine.Env, call custom.Call) (custom.Plan, error) {
	r, err := newRequest(env, call)
	if err != nil {
		return "", err
	}
	s := r.newSurvey(ctx)
	defer s.close()
	if s.staysPut() {
		return custom.InPlace, s.err
	}
	return custom.Replace, s.err
}

func handle(ctx context.Context, env engine.Env, call custom.Call) engine.Event {
	r, err := newRequest(env, call)
	if err != nil {
		return engine.Failure(err)
	}
	if len(call.CallbackContext) > 0 {
		p, err := loadProgress(call.CallbackContext)
		if err != nil {
			return engine.Failure(err)
		}
		return r.advance(ctx, p)
	}

	p, err := r.firstLook(ctx)
	switch {
	case err != nil:
		return engine.Failure(err)
	case slices.ContainsFunc(p.Steps, func(s step) bool { return s.Action == engine.Create }):
		// Nothing is made until it is on record that it was absent.
		return r.waiting(p, 1, "the names are free")
	default:
		return r.advance(ctx, p)
	}
}

func (r *request) firstLook(ctx context.Context) (progress, error) {
	s := r.newSurvey(ctx)
	defer s.close()
	p := progress{Version: progressVersion}
	switch r.Action {
	case engine.Create:
		p.Steps = s.stepsToCreate()
	case engine.Update:
		p.Steps = s.stepsToUpdate()
	default:
		p.Steps, p.ByID = s.stepsToDelete()
	}
	return p, s.err
}

func newRequest(env engine.Env, call custom.Call) (*request, error) {
	r := &request{Call: call, env: env.Complete()}
	r.env.ForChange = true // its Reads, too, decide what is made and dropped
	var problems sdk.Problems
	// What is wrong with the previous properties must not block the rollback away from them.
	r.previous, _ = decode(r.env, call.Previous)
	r.desired, problems = decode(r.env, call.Properties)
	if call.Action == engine.Delete {
		for _, name := range slices.Sorted(maps.Keys(call.Unresolved)) {
			if name != "DBPassword" {
				return nil, call.Unresolved[name]
			}
		}
		problems = slices.DeleteFunc(problems, func(p schema.Problem) bool {
			return !slices.Contains([]string{"RDSEndpoint", "RDSUser", "RDSPassword"}, p.Property())
		})
	}
	if err := problems.Err(fault.InvalidRequest); err != nil {
		return nil, err
	}

	document, err := jsonvalue.Object(call.Config)
	if err != nil || document["MySQL"] == nil {
		return r, err
	}
	section, problems := database.Type.CheckConfig(document)
	if err := cmp.Or(problems.Err(fault.InvalidTypeConfiguration), jsonvalue.Convert(section, &r.settings)); err != nil {
		return nil, err
	}
	host, _, _ := splitEndpoint(r.desired.RDSEndpoint)
	return r, r.settings.PermitOnHost(db.MySQL, host, db.Names{"DBName": &r.desired.DBName, "DBUser": &r.desired.DBUser})
}
