package database

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// CREATE DATABASE cannot share a transaction with its stamp. So a database begins as a draft that nobody
// can enter, and one transaction gives it its stamp, its settings and its name.
const draftMark = "outboard_draft_"

// draftOf depends on the name alone, so that a Delete finds what a dead Create left.
func draftOf(name string) string {
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%sv1_%x", draftMark, digest[:16])
}

func beforeCreate(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	if change.Desired.IcuLocale != nil && conn.Version() < 15 {
		return fault.New(fault.InvalidRequest, "IcuLocale: needs PostgreSQL 15, and this server runs %d", conn.Version())
	}
	return protect(conn, *change.Desired.Name)
}

func create(ctx context.Context, client *postgresql.Client, change *sdk.Change[Model]) error {
	want := change.Desired
	conn, err := client.Connect(ctx, *want.Server)
	if err != nil {
		return err
	}
	if err := conn.Lock(ctx, *want.Name); err != nil {
		return err
	}
	// Under the lock, a draft can only be a dead call's, and may have another encoding.
	if err := dropDraft(ctx, conn, *want.Name); err != nil {
		return err
	}
	if live, err := find(ctx, conn, *want.Name); err != nil {
		return err
	} else if live != nil {
		return fault.New(fault.AlreadyExists, "the database %q exists already", live.Name)
	}
	draft := &database{Name: draftOf(*want.Name), Owner: conn.Admin, ConnectionLimit: -1, Public: []string{"CONNECT", "TEMPORARY"}}
	if err := conn.Exec(ctx, createStatement(draft.Name, want, conn.Version())); err != nil {
		return err
	}
	err = conn.Transact(ctx, func() error {
		draft.Name = *want.Name
		return alter(ctx, conn, draft, want, renameStatement(draftOf(*want.Name), *want.Name), stampStatement(*want.Name, change.Stamp),
			"ALTER DATABASE "+postgresql.Ident(*want.Name)+" ALLOW_CONNECTIONS true")
	})
	if err != nil && !fault.CodeOf(err).Transient() {
		return errors.Join(err, dropDraft(ctx, conn, *want.Name)) // After AlreadyExists, no Delete follows.
	}
	return err
}

// createStatement copies template0, which nobody can block by connecting, and which takes any encoding.
func createStatement(name string, want *Model, version int) string {
	statement := "CREATE DATABASE " + name + " TEMPLATE template0 ALLOW_CONNECTIONS false"
	if want.Encoding != nil {
		statement += " ENCODING " + postgresql.Literal(*want.Encoding)
	}
	if want.Locale != nil {
		statement += " LOCALE " + postgresql.Literal(*want.Locale)
	}
	if want.IcuLocale != nil {
		statement += " LOCALE_PROVIDER icu ICU_LOCALE " + postgresql.Literal(*want.IcuLocale)
	} else if want.Locale != nil && version >= 15 {
		statement += " LOCALE_PROVIDER libc" // Under a template's ICU, the locale would not decide the order.
	}
	return statement
}

func renameStatement(from, to string) string {
	return "ALTER DATABASE " + postgresql.Ident(from) + " RENAME TO " + postgresql.Ident(to)
}

func dropDraft(ctx context.Context, conn *postgresql.Conn, name string) error {
	return conn.Exec(ctx, "DROP DATABASE IF EXISTS "+draftOf(name))
}
