package database

import (
	"cmp"
	"context"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// guardTable is an empty table of ours, there only while its database is being dropped.
const guardTable = "outboard_v1_drop_guard"

func remove(ctx context.Context, client *mysql.Client, change *sdk.Change[Model]) error {
	name := *change.Desired.Name
	conn, err := client.Connect(ctx, *change.Desired.Server)
	if err != nil {
		return err
	}
	if err := conn.CheckCase(name); err != nil {
		return fault.New(fault.NotFound, "%w", err)
	}
	if sdk.Value(change.Desired.ForceDelete) {
		return drop(ctx, conn, name)
	}
	// This first look spares a database in use the locks that follow.
	held, guarded, err := tables(ctx, conn, name)
	if err != nil {
		return err
	}
	if err = holdsTables(name, held); err == nil {
		err, guarded = dropIfEmpty(ctx, client, conn, name), true
	}
	if err != nil && guarded {
		// A later Delete tries again, should this fail.
		_ = conn.Exec(ctx, "remove its guard table", "DROP TABLE IF EXISTS "+mysql.Ident(name)+"."+guardTable)
	}
	return err
}

func drop(ctx context.Context, conn *mysql.Conn, name string) error {
	err := conn.Exec(ctx, "drop the database "+mysql.Ident(name), "DROP DATABASE "+mysql.Ident(name))
	if mysql.Number(err) == mysql.ErrNothingToDrop {
		return conn.NoDatabase(name)
	}
	return err
}

// tables lists a database's tables and views apart from the guard. Whoever may drop it can see them all.
func tables(ctx context.Context, conn *mysql.Conn, name string) (held []string, guarded bool, err error) {
	rows, err := conn.Query(ctx, "look for tables in "+mysql.Ident(name),
		"SELECT table_name name FROM information_schema.tables WHERE table_schema = "+mysql.Literal(name)+" ORDER BY 1")
	for _, table := range mysql.Column(rows, "name") {
		if table == guardTable {
			guarded = true
		} else {
			held = append(held, table)
		}
	}
	return held, guarded, err
}

func holdsTables(name string, held []string) error {
	if len(held) == 0 {
		return nil
	}
	return sdk.NeedsConsent(fault.New(fault.InvalidRequest, "the database %s holds tables (%s), so it was not deleted", mysql.Ident(name), mysql.Some(held)))
}

// dropIfEmpty makes up for the want of a DROP DATABASE that refuses tables. That statement first waits
// for every CREATE TABLE under way and shuts out new ones, and only then locks the tables. So conn
// holds one table open, which stops the DROP at that point, and then has a look that nothing can outdate.
func dropIfEmpty(ctx context.Context, client *mysql.Client, conn *mysql.Conn, name string) error {
	purpose, guard := "check that "+mysql.Ident(name)+" stays empty", mysql.Ident(name)+"."+guardTable
	for _, statement := range []string{
		"CREATE TABLE IF NOT EXISTS " + guard + " (id INT PRIMARY KEY)",
		// A table's first use locks its whole database on MySQL, which would stop the DROP too early.
		"SELECT id FROM " + guard,
		"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "BEGIN", "SELECT id FROM " + guard,
	} {
		if err := conn.Exec(ctx, purpose, statement); mysql.Number(err) == mysql.ErrUnknownDatabase {
			return conn.NoDatabase(name)
		} else if mysql.Number(err) == mysql.ErrUnknownTable {
			return fault.New(fault.ResourceConflict, "another call is dropping the database %s", mysql.Ident(name))
		} else if err != nil {
			return err
		}
	}
	dropper, err := client.Second(ctx, conn)
	if err != nil {
		return err
	}
	var dropErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		dropErr = drop(ctx, dropper, name)
	}()

	stopped, err := awaitStop(ctx, conn, dropper.ID, ended)
	if stopped {
		var held []string
		held, _, err = tables(ctx, conn, name)
		err = cmp.Or(err, holdsTables(name, held))
	}
	if err != nil {
		// Should this fail, the DROP still gives up after its lock_wait_timeout, since the guard stays open.
		_ = conn.Exec(ctx, purpose, "KILL "+dropper.ID)
	} else if stopped {
		err = conn.Exec(ctx, purpose, "ROLLBACK")
	}
	<-ended
	return cmp.Or(err, dropErr)
}

// awaitStop reports whether the session has come to wait for a table, or has ended its statement.
func awaitStop(ctx context.Context, conn *mysql.Conn, session string, ended <-chan struct{}) (bool, error) {
	for range 150 { // about a second
		// An account sees its own sessions without the PROCESS privilege.
		row, err := conn.QueryOne(ctx, "follow its DROP DATABASE",
			"SELECT SLEEP(0.005), (SELECT state FROM information_schema.processlist WHERE id = "+session+") state")
		if err != nil || strings.EqualFold(row["state"], "Waiting for table metadata lock") {
			return err == nil, err
		}
		select {
		case <-ended:
			return false, nil
		default:
		}
	}
	return false, fault.New(fault.ResourceConflict, "another connection is making or using a table in the database")
}
