package stack

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestOrderHoldsThroughSkippedResources(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("C", "Name: c; DependsOn: Queue") + "  Queue: {Type: AWS::SQS::Queue, DependsOn: B}\n" +
			thing("B", "Name: b, Link: !GetAtt A.Serial") + thing("A", "Name: a"))
		r.expectWrites("create a, create b, create c")
		r.expect("the attribute", r.live("b", "Link"), "s1")
		r.must(r.delete())
		r.expectWrites("delete c, delete b, delete a")
		r.expect("the state", r.stateText(), "")
	})
}

func TestIndependentResourcesRunInParallel(t *testing.T) {
	withRig(t, func(r *rig) {
		began := time.Now()
		r.converge(thing("A", "Name: a") + thing("B", "Name: b") + thing("C", "Name: c"))
		if took := time.Since(began); took >= 2*jobTime {
			r.Errorf("three jobs of %s took %s", jobTime, took)
		}
	})
}

func TestAnotherSpellingIsNoChange(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a, Size: 2, Labels: [x, z], Settings: {Loud: true}"))
		r.converge(thing("A", "Name: a, Size: '2', Labels: [z, x], Settings: {Loud: 'True'}"))
		r.expectWrites("")
	})
}

func TestReplacementThenCleanUp(t *testing.T) {
	withRig(t, func(r *rig) {
		user := thing("B", "Name: b, Link: !GetAtt A.Serial")
		r.converge(thing("A", "Name: a") + user + thing("Old", "Name: old; DependsOn: A"))
		r.converge(thing("A", "Name: a2") + user)
		r.expectWrites("create a2, update b, delete old, delete a")
	})
}

func TestNothingIsDeletedWithoutConfirmation(t *testing.T) {
	withRig(t, func(r *rig) {
		var asked []Object
		r.options.Confirm = func(doomed []Object) error { asked = doomed; return errors.New("no") }
		r.converge(thing("A", "Name: a") + thing("B", "Name: b") + thing("Kept", "Name: kept; DeletionPolicy: Retain"))
		const both = `[{"resource":"A","type":"Outboard::Toy::Thing","id":"toy-thing:v1:a"},{"resource":"B","type":"Outboard::Toy::Thing","id":"toy-thing:v1:b"}]`
		for _, command := range []func() error{r.delete, func() error { return r.deploy(thing("A", "Name: a2")) }} {
			asked = nil
			r.expectError(command(), "no")
			r.expect("the question", asked, both)
			r.expectWrites("")
		}
	})
}

func TestAReplacementThatThePlanCouldNotSeeIsConfirmedToo(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.Confirm = func([]Object) error { return errors.New("no") }
		user := thing("B", "Name: !GetAtt A.Echo")
		r.converge(thing("A", "Name: a, Link: one") + user)
		r.expectError(r.deploy(thing("A", "Name: a, Link: two")+user), "old objects remain")
		r.expectObjects("a one two")
		r.options.Confirm = nil
		r.converge(thing("A", "Name: a, Link: two") + user)
		r.expectObjects("a two")
	})
}

func TestPolicies(t *testing.T) {
	for policy, left := range map[string]struct{ replaced, deleted, rolledBack string }{
		"DeletionPolicy: Delete":               {"a2", "", ""},
		"DeletionPolicy: Retain":               {"a2", "a2", "a2 new"},
		"DeletionPolicy: RetainExceptOnCreate": {"a2", "a2", "a2"},
		"UpdateReplacePolicy: Retain":          {"a a2", "a", "a"},
	} {
		t.Run(policy, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.converge(thing("A", "Name: a"))
				r.converge(thing("A", "Name: a2;"+policy))
				r.expectObjects(left.replaced)
				r.must(r.delete())
				r.expectObjects(left.deleted)
				r.expectError(r.deploy(thing("New", "Name: new, Size: 13;"+policy)), "rolled back")
				r.expectObjects(left.rolledBack)
			})
		})
	}
}

func TestANewPolicyIsPlannedButCallsNoHandler(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a"))
		retained := thing("A", "Name: a; DeletionPolicy: Retain")
		r.expect("differences", r.plan(retained).Changes[0].Differences, `[{"path":"DeletionPolicy","template":"Retain","deployed":"Delete","writeOnly":true}]`)
		r.converge(retained)
		r.expectWrites("")
		r.must(r.delete())
		r.expectEvent("A", "DELETE_SKIPPED", "toy-thing:v1:a")
	})
}

func TestAFailureRollsEverythingBack(t *testing.T) {
	withRig(t, func(r *rig) {
		first := thing("A", "Name: a") + thing("B", "Name: b, Link: !Ref A") + thing("Old", "Name: old")
		r.converge(first)
		before := r.stateText()
		err := r.deploy(thing("A", "Name: a2") + thing("B", "Name: b, Size: 5, Link: !Ref A") +
			thing("Bad", "Name: bad, Size: 13; DependsOn: B") + thing("Never", "Name: never; DependsOn: Bad"))
		r.expectError(err, "was rolled back", "Bad: that size is unlucky")
		r.expectWrites("create a2, update b, create bad, delete bad, update b, delete a2")
		r.expect("the size", r.live("b", "Size"), "1")
		r.expect("the state", r.stateText(), before)
		r.expectSettled(first)
	})
}

func TestRollbackSparesWhatWasThereBefore(t *testing.T) {
	withRig(t, func(r *rig) {
		r.vendor.objects["a"] = &toy{properties: model{"Name": "a"}}
		r.expectError(r.deploy(thing("A", "Name: a")), "rolled back", "import it with the Id toy-thing:v1:a")
		r.expectWrites("")
		r.expect("the state", r.stateText(), "")
	})
}

func TestAnIgnoredNestedSettingFailsTheDeployment(t *testing.T) {
	withRig(t, func(r *rig) {
		ignored := thing("A", "Name: a, Settings: {Loud: true, Ignored: x}")
		r.expectError(r.deploy(ignored), "did not apply Settings.Ignored")
		r.expectObjects("")
		r.converge(thing("A", "Name: a"))
		r.expectError(r.deploy(ignored), "did not apply Settings.Ignored")
	})
}

func TestAnObjectThatARollbackCannotDeleteStaysInTheStack(t *testing.T) {
	withRig(t, func(r *rig) {
		r.expectError(r.deploy(thing("A", "Name: precious, Size: 13")), "rollback is incomplete", "it holds data")
		r.converge(thing("A", "Name: precious, Force: true"))
		r.expectWrites("update precious")
		r.must(r.delete())
		r.expectObjects("")
	})
}

func TestTheNextDeploymentMendsAFailedRollback(t *testing.T) {
	withRig(t, func(r *rig) {
		first := thing("A", "Name: a, Password: first-password")
		r.converge(first)
		r.vendor.intercept = func() error {
			if r.vendor.objects["b"] != nil {
				return fault.New(fault.InvalidCredentials, "the token has expired")
			}
			return nil
		}
		r.expectError(r.deploy(thing("A", "Name: a, Size: 5, Password: second-password")+thing("B", "Name: b; DependsOn: A")), "rollback is incomplete")
		r.vendor.intercept = nil
		time.Sleep(jobTime)
		r.converge(first)
		r.expectObjects("a")
		r.expect("size and password", []any{r.live("a", "Size"), r.live("a", "Password")}, `[1,"first-password"]`)
	})
}

func TestAnOldObjectIsRememberedUntilItIsGoneOrLetGo(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: precious"))
		next := thing("A", "Name: a")
		for range 2 {
			r.expectError(r.deploy(next), "old objects remain", "--retain")
			r.expect("the last action", r.plan(next).Changes[1].Action, `"delete"`)
		}
		r.options.Retain = []string{"a"}
		r.expectError(r.deploy(next), "--retain names a, which is not in")
		r.options.Retain = []string{"A"}
		r.converge(next)
		r.expectObjects("a precious")
	})
}

func TestAFailedDeleteKeepsWhatTheResourceDependsOn(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a") + thing("B", "Name: precious; DependsOn: A") + thing("C", "Name: c"))
		r.expectError(r.delete(), "B: it holds data")
		r.expectObjects("a precious")
	})
}

func TestAVanishedObjectIsMadeAgain(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a"))
		for _, name := range []string{"A", "Renamed"} {
			delete(r.vendor.objects, "a")
			r.expect("drift", r.drift()[0].Status, `"DELETED"`)
			r.converge(thing(name, "Name: a"))
			r.expectWrites("create a")
		}
	})
}

func TestALostReplyToACreateLeavesNoOrphan(t *testing.T) {
	withRig(t, func(r *rig) {
		r.vendor.intercept = func() error {
			if len(r.vendor.objects) > 0 {
				return fault.New(fault.NetworkFailure, "the line is dead")
			}
			return nil
		}
		r.expectError(r.deploy(ticket("T", "Name: t")), "may have made an object")
		r.vendor.intercept = nil
		r.must(r.delete())
		r.expectObjects("")
	})
}

func TestRefusalsComeBeforeAnyChange(t *testing.T) {
	const secret = "Parameters: {P: {Type: String, NoEcho: true, Default: hush-hush}}\n"
	for want, resources := range map[string]string{
		"did you mean Size?":     thing("B", "Name: b, size: 2"),
		"empty object":           thing("B", "Name: b, Settings: {}"),
		"--value Db.Port=VALUE":  thing("B", "Name: b, Size: !GetAtt Db.Port") + "  Db: {Type: AWS::RDS::DBInstance}\n",
		"--value import:X=VALUE": thing("B", "Name: !ImportValue X"),
		"--resolve":              thing("B", "Name: b, Password: '{{resolve:secretsmanager:db}}'"),
		"is part of the Id":      thing("B", "Name: !Ref P") + secret,
		"Name must change too":   thing("A", "Name: a, Zone: z"),
		"cannot change its type": ticket("A", "Name: a"),
	} {
		t.Run(want, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.converge(thing("A", "Name: a"))
				before := r.stateText()
				r.expectError(r.deploy(thing("First", "Name: first")+resources), want)
				r.expectWrites("")
				r.expect("the state", r.stateText(), before)
			})
		})
	}
}

func TestValuesFromOutsideAndOutputs(t *testing.T) {
	withRig(t, func(r *rig) {
		r.values = map[string]string{"Db": "db1", "Db.Port": "5432", "AWS::Region": "eu-west-1", "import:Team": "ops"}
		source := r.source(thing("A", "Name: !Sub '${Db}-${AWS::Region}', Size: !GetAtt Db.Port, Link: !ImportValue Team") + strings.Join([]string{
			"  Db: {Type: AWS::RDS::DBInstance}",
			"Parameters: {P: {Type: String, NoEcho: true, Default: hush-hush}}",
			"Outputs: {Id: {Value: !Ref A}, Team: {Value: !GetAtt A.Echo}, Secret: {Value: !Sub 'x${P}'}, Host: {Value: !GetAtt Db.Host}}",
		}, "\n"))
		outputs, err := r.runner().Deploy(r.Context(), r.path, source)
		r.must(err)
		r.expect("outputs", outputs, `{"Id":"toy-thing:v1:db1-eu-west-1","Secret":"****","Team":"ops"}`)
		r.expectEvent("", Warning, "Host is left out: it needs Db.Host")
		r.expect("the size", r.live("db1-eu-west-1", "Size"), "5432")
	})
}
