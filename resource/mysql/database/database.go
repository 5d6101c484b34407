// Package database is Outboard::MySQL::Database.
package database

import (
	"context"
	_ "embed"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/resource/mysql"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = engine.Define(engine.Definition[db.Config, Model]{
	Schema:   source,
	Key:      []string{"Server", "Name"},
	Validate: validate,
	Open: func(env engine.Env, config db.Config) (engine.Handlers[Model], error) {
		return handlers{mysql.NewClient(env, config)}, nil
	},
})

func validate(m *Model) schema.Problems {
	problems := mysql.CheckDatabaseName("Name", m.Name)
	given := encodingOf(m)
	set, collation := mysql.Canonical(given.CharacterSet), mysql.Canonical(given.Collation)
	if set != given.CharacterSet {
		problems.Add("CharacterSet", "%q would read back as %s: write that", given.CharacterSet, set)
	}
	switch itsSet, _, _ := strings.Cut(collation, "_"); {
	case collation != given.Collation:
		problems.Add("Collation", "%q would read back as %s: write that", given.Collation, collation)
	case itsSet == "uca1400": // MariaDB's short form
		problems.Add("Collation", "%q would read back with its character set in front: write it so, as in utf8mb4_%[1]s", collation)
	case set != "" && collation != "" && itsSet != set:
		problems.Add("Collation", "%s is not a collation of %s: choose one that begins with %[2]s, or remove CharacterSet", collation, set)
	}
	return problems
}

func encodingOf(m *Model) (encoding mysql.Encoding) {
	if m.CharacterSet != nil {
		encoding.CharacterSet = *m.CharacterSet
	}
	if m.Collation != nil {
		encoding.Collation = *m.Collation
	}
	return encoding
}

type handlers struct{ *mysql.Client }

func (h handlers) Look(ctx context.Context, change *engine.Change[Model]) (engine.Claim, error) {
	session, err := h.Session(ctx, *change.Desired.Server)
	if err != nil {
		return engine.ByAbsence, err
	}
	return session.ClaimDatabase(ctx, *change.Desired.Name, change.Stamp)
}

func (h handlers) Create(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	return session.CreateDatabase(ctx, *m.Name, encodingOf(m), change.Stamp)
}

func (h handlers) Read(ctx context.Context, key *Model) (*Model, error) {
	session, err := h.Session(ctx, *key.Server)
	if err != nil {
		return nil, err
	}
	live, err := session.Database(ctx, *key.Name)
	if err != nil {
		return nil, err
	}
	return &Model{DatabaseName: key.Name, CharacterSet: &live.CharacterSet, Collation: &live.Collation}, nil
}

func (h handlers) Update(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	live, err := session.Database(ctx, *m.Name)
	if err != nil {
		return err
	}
	wanted, previous := encodingOf(m), encodingOf(change.Previous)
	switch {
	case wanted == mysql.Encoding{} && previous != wanted:
		wanted = session.DefaultEncoding()
	case wanted.Collation == "" && previous.Collation != "":
		// Naming only the character set restores its default collation.
	case (m.CharacterSet == nil || wanted.CharacterSet == live.CharacterSet) && (m.Collation == nil || wanted.Collation == live.Collation):
		return nil
	}
	return session.AlterDatabase(ctx, *m.Name, wanted)
}

func (h handlers) Delete(ctx context.Context, change *engine.Change[Model]) error {
	m := change.Desired
	session, err := h.Session(ctx, *m.Server)
	if err != nil {
		return err
	}
	return session.DropDatabase(ctx, *m.Name, m.ForceDelete != nil && *m.ForceDelete)
}

func (h handlers) List(ctx context.Context, filter *Model, token string) ([]*Model, string, error) {
	return mysql.Page(ctx, h.Client, filter.Server, token, (*mysql.Session).Databases, func(server, name string) *Model {
		return &Model{Server: &server, Name: &name}
	})
}
