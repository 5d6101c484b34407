// Package database is Outboard::MySQL::Database.
package database

import (
	"context"
	_ "embed"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = sdk.Define(mysql.Service, sdk.Definition[*mysql.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.Named, Key: []string{"Server", "Name"}, OwnStamp: true},
	Validate: validate, Permit: permit,
	Consent:  "ForceDelete",
	CanStamp: canStamp, Restamp: restamp, BeforeCreate: beforeCreate, IsOwn: isOwn,
	Create: create, Read: read, Update: update, Delete: remove, List: list,
})

func validate(m *Model) sdk.Problems {
	problems := mysql.CheckDatabaseName("Name", m.Name)
	given := encodingOf(m)
	set, collation := canonical(given.CharacterSet), canonical(given.Collation)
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

func permit(client *mysql.Client, m *Model) error {
	return client.Permit(m.Server, db.Names{"Name": m.Name})
}

func encodingOf(m *Model) encoding {
	return encoding{sdk.Value(m.CharacterSet), sdk.Value(m.Collation)}
}

// canStamp is true for MariaDB, whose databases have a comment.
func canStamp(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	conn, err := client.Connect(ctx, *m.Server)
	return err == nil && conn.MariaDB, err
}

func restamp(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	name := mysql.Ident(*change.Desired.Name)
	return conn.Exec(ctx, "mark the database "+name, "ALTER DATABASE "+name+" COMMENT "+mysql.Literal(change.Stamp))
}

// isOwn knows that nothing in a stack uses a database before its Create has succeeded.
func isOwn(ctx context.Context, client *mysql.Client, m *Model) (bool, error) {
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return false, err
	}
	held, _, err := tables(ctx, conn, *m.Name)
	return len(held) == 0, err
}

func beforeCreate(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	return conn.CheckCase(*change.Desired.Name)
}

func create(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	m := change.Desired
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return err
	}
	name := mysql.Ident(*m.Name)
	statement := "CREATE DATABASE " + name + encodingOf(m).clauses()
	if conn.MariaDB {
		statement += " COMMENT " + mysql.Literal(change.Stamp)
	}
	if err = conn.Exec(ctx, "create the database "+name, statement); mysql.Number(err) == mysql.ErrDatabaseExists {
		return fault.New(fault.AlreadyExists, "%s already has a database %s", conn.Server, name)
	}
	return err
}

func read(ctx context.Context, client *mysql.Client, key *Model) (sdk.Object[Model], error) {
	conn, err := client.Connect(ctx, *key.Server)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	live, err := get(ctx, conn, *key.Name)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	return sdk.Object[Model]{Model: &Model{DatabaseName: key.Name, CharacterSet: &live.CharacterSet, Collation: &live.Collation}, Stamp: live.stamp}, nil
}

// update changes the defaults for new tables. Existing tables keep theirs.
func update(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	m := change.Desired
	conn, err := client.Connect(ctx, *m.Server)
	if err != nil {
		return err
	}
	live, err := get(ctx, conn, *m.Name)
	if err != nil {
		return err
	}
	wanted, previous := encodingOf(m), encodingOf(change.Previous)
	switch {
	case wanted == encoding{} && previous != wanted:
		wanted = encoding{Collation: conn.DefaultCollation}
	case wanted.Collation == "" && previous.Collation != "":
		// Naming only the character set restores its default collation.
	case (m.CharacterSet == nil || wanted.CharacterSet == live.CharacterSet) && (m.Collation == nil || wanted.Collation == live.Collation):
		return nil
	}
	return conn.Exec(ctx, "change the database "+mysql.Ident(*m.Name), "ALTER DATABASE "+mysql.Ident(*m.Name)+wanted.clauses())
}

func list(ctx context.Context, client *mysql.Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	return mysql.Page(ctx, client, filter.Server, token, names, func(server, name string) *Model {
		return &Model{Server: &server, Name: &name}
	})
}
