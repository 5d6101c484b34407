package cli

import (
	"fmt"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

// services returns n databases, each with a login and its grant.
func services(n int) (resources []string) {
	for i := range n {
		resources = append(resources,
			fmt.Sprintf("Db%d Database Name: ~d%[1]d", i),
			fmt.Sprintf("App%d Role Name: ~a%[1]d", i),
			fmt.Sprintf("Use%d Grant Role: !GetAtt App%[1]d.RoleName, Database: !GetAtt Db%[1]d.DatabaseName, ObjectType: SCHEMA, Schema: public, Privileges: [USAGE]", i))
	}
	return resources
}

func TestACallbackThatOnlySavesItsPlaceTakesNoTime(t *testing.T) {
	inLab(t, postgresql, func(l *lab) {
		l.write("a", services(1)...)
		start := time.Now()
		if l.run(exitOK, "deploy", "a", "--parallelism", "1"); time.Since(start) > 0 {
			l.Errorf("the deployment waited for %s", time.Since(start))
		}
		l.run(exitOK, "delete", "a")
	})
}

func TestAServerWithFewerConnectionsThanSlots(t *testing.T) {
	server, err := dbtest.Start(dbtest.DefaultPostgreSQL + "+max_connections=6")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	labOn(t, server, func(l *lab) {
		l.deploy("a", services(12)...)
		l.run(exitOK, "drift", "a")
		l.run(exitOK, "delete", "a")
		l.expectOnServer("")
	})
}
