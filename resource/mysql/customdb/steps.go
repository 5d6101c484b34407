package customdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource/mysql/database"
	"github.com/outboard-cfn/outboard/resource/mysql/grant"
	"github.com/outboard-cfn/outboard/resource/mysql/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// part is one of the objects that the resource is made of.
type part string

const (
	theDatabase    part = "database"
	theUser        part = "user"
	theGrant       part = "grant"
	theFormerUser  part = "former user"
	theFormerGrant part = "former grant"
	theReceipt     part = "receipt"
)

type step struct {
	Action engine.Action `json:"action"`
	Part   part          `json:"part"`
}

// progressVersion is part of the callback context, which a later release must still read.
const progressVersion = 1

// progress is the callback context.
type progress struct {
	Version int `json:"v"`
	// Steps are those still to do, and Context belongs to the first.
	Steps   []step         `json:"steps"`
	Context map[string]any `json:"context,omitempty"`
	Tries   int            `json:"tries,omitempty"`
	ByID    bool           `json:"byId,omitempty"`
	// Made is what this operation may have made, newest first.
	Made []part `json:"made,omitempty"`
	// Code and Failure are the answer to give once Steps have undone it.
	Code    fault.Code `json:"code,omitempty"`
	Failure string     `json:"failure,omitempty"`
}

func loadProgress(callbackContext map[string]any) (p progress, err error) {
	if jsonvalue.Convert(callbackContext, &p) != nil || p.Version != progressVersion {
		return p, fault.New(fault.InternalFailure, "the saved progress is damaged or comes from a later release")
	}
	return p, nil
}

// advance runs steps until one has to wait.
func (r *request) advance(ctx context.Context, p progress) engine.Event {
	if p.ByID {
		r.aimByID()
	}
	for len(p.Steps) > 0 {
		next := p.Steps[0]
		event := r.run(ctx, next, p.Context)
		err := engine.ErrorOf(event)
		if next.Action == engine.Create {
			p.Made = slices.DeleteFunc(p.Made, func(made part) bool { return made == next.Part })
			if engine.IDOf(event.ResourceModel) != "" {
				p.Made = slices.Insert(p.Made, 0, next.Part)
			}
		}
		switch delay, again := engine.RetryDelay(event, p.Tries+1); {
		case event.OperationStatus == engine.InProgress:
			p.Context = event.CallbackContext
			return r.waiting(p, event.CallbackDelaySeconds, fmt.Sprintf("the %s: %s", next.Part, event.Message))
		case err == nil, next.Action == engine.Delete && fault.Is(err, fault.NotFound):
			p.Steps, p.Context, p.Tries = p.Steps[1:], nil, 0
		case again:
			p.Tries++
			return r.waiting(p, int64(delay.Seconds()), event.Message)
		case p.Code != "":
			return r.failure(p, fault.New(p.Code, "%s. The new %s could not be removed again: %w", p.Failure, next.Part, err))
		case len(p.Made) == 0, p.madeDatabase() && !fault.Is(err, fault.AlreadyExists):
			return r.failure(p, err) // There is nothing to undo, or a Delete of the id will come.
		default:
			undo := progress{Version: progressVersion, Code: fault.CodeOf(err), Failure: err.Error()}
			for _, made := range p.Made {
				undo.Steps = append(undo.Steps, step{engine.Delete, made})
			}
			return r.waiting(undo, 1, "undoing after a failure: "+undo.Failure)
		}
	}
	if p.Code != "" {
		return r.failure(p, fault.New(p.Code, "%s", p.Failure))
	}
	return engine.Event{OperationStatus: engine.Success, ResourceModel: map[string]any{engine.IDProperty: cmp.Or(r.ID, r.desired.place().id())}}
}

func (p progress) madeDatabase() bool { return slices.Contains(p.Made, theDatabase) }

func (r *request) waiting(p progress, seconds int64, message string) engine.Event {
	return r.withProgress(p, engine.Event{OperationStatus: engine.InProgress, CallbackDelaySeconds: seconds, Message: message})
}

// failure has a callback context to show that trying again is pointless.
func (r *request) failure(p progress, err error) engine.Event {
	return r.withProgress(p, engine.Failure(err))
}

// withProgress shows a Create's id only once the database is its own, since a Delete of it may follow.
func (r *request) withProgress(p progress, event engine.Event) engine.Event {
	if err := jsonvalue.Convert(p, &event.CallbackContext); err != nil {
		return engine.Failure(err)
	}
	if p.madeDatabase() {
		event.ResourceModel = map[string]any{engine.IDProperty: r.desired.place().id()}
	}
	return event
}

// run makes one call of a step's type.
func (r *request) run(ctx context.Context, s step, callbackContext map[string]any) engine.Event {
	config, err := r.document(r.desired)
	if err != nil {
		return engine.Failure(err)
	}
	kind, model := r.model(s.Part)
	model["Server"] = serverName
	previous := map[string]any{}
	if s.Part == theUser && r.previous.DBUser == r.desired.DBUser && r.previous.DBPassword != "" {
		previous["Password"] = r.previous.DBPassword
	}
	if s.Action != engine.Create {
		if model[engine.IDProperty], err = kind.Identify(r.env, config, jsonvalue.Without(model, "Password")); err != nil {
			return engine.Failure(err)
		}
	}
	return kind.Handle(ctx, r.env, engine.Request{
		TypeName: kind.Name(), Action: s.Action, Token: r.Token, Stack: r.Stack, CallbackContext: callbackContext,
		ExactPrevious: r.previous != r.desired,
		Properties:    jsonvalue.Raw(model), Previous: jsonvalue.Raw(previous), Config: config,
	})
}

func (r *request) model(p part) (*engine.Type, map[string]any) {
	switch p {
	case theDatabase:
		return database.Type, map[string]any{"Name": r.desired.DBName, "ForceDelete": r.desired.ForceDelete}
	case theUser:
		return user.Type, map[string]any{"Name": r.desired.DBUser, "Password": r.desired.DBPassword}
	case theGrant:
		return grant.Type, allOn(r.desired.DBUser, r.desired.DBName)
	case theFormerUser:
		return user.Type, map[string]any{"Name": r.previous.DBUser}
	case theFormerGrant:
		return grant.Type, allOn(r.previous.DBUser, r.desired.DBName)
	default:
		account := receipt(r.ID, r.desired.DBName)
		// Nobody learns the password. Its tail is for servers that demand every kind of character.
		return user.Type, map[string]any{"Name": account.User, "Host": account.Host, "Locked": true, "Password": rand.Text() + "az-19_!"}
	}
}

func allOn(user, database string) map[string]any {
	return map[string]any{"User": user, "Database": database, "Privileges": []any{db.All}}
}

// document is the configuration that the three types get.
func (r *request) document(p properties) (json.RawMessage, error) {
	config, err := r.config(p)
	if err != nil {
		return nil, err
	}
	entry := config.Servers[0]
	return jsonvalue.Raw(map[string]any{"MySQL": map[string]any{"CaCertificate": config.CaCertificate, "Servers": []any{map[string]any{
		"Name": entry.Name, "Host": entry.Host, "Port": entry.Port, "Username": entry.Username, "Password": entry.Password,
		"Tls": entry.Tls, "CaCertificate": entry.CaCertificate,
	}}}}), nil
}
