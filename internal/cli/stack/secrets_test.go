package stack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

const noEchoParameter = "Parameters: {P: {Type: String, NoEcho: true}}\n"

func (r *rig) expectNoSecret(in ...any) {
	r.Helper()
	if text := fmt.Sprint(jsonvalue.Text(in), r.stateText(), r.events); strings.Contains(text, "hush") || strings.Contains(text, "the-token") {
		r.Errorf("a secret shows in %s", text)
	}
}

func TestSecretsAreNeverStoredOrShown(t *testing.T) {
	withRig(t, func(r *rig) {
		r.vendor.intercept = func() error { r.expectNoSecret(); return nil }
		r.options.References = map[string]string{"{{resolve:secretsmanager:s}}": "hush-resolved"}
		resources := thing("A", "Name: a, Password: hush-literal, Link: !Sub 'x-${P}', Labels: [plain, !Ref P]") +
			thing("B", "Name: b, Link: '{{resolve:secretsmanager:s}}', Password: 'hush-{{resolve:secretsmanager:s}}'; DependsOn: A") + noEchoParameter
		for _, value := range []string{"hush-one", "hush-two"} {
			r.parameters = map[string]string{"P": value}
			r.expectNoSecret(r.plan(resources))
			r.converge(resources)
			r.expect("the link", r.live("a", "Link"), "x-"+value)
		}
		r.expect("the password", r.live("b", "Password"), "hush-hush-resolved")

		r.vendor.objects["a"].properties["Labels"] = []any{"hush-two", "other"}
		r.expect("drift", r.drift()[0].Differences, `[{"path":"Labels","deployed":["****","****"],"live":["****","****"],"drifted":true}]`)
		r.expectNoSecret(r.plan(strings.Replace(resources, "Link: '{{resolve:secretsmanager:s}}', ", "", 1)))
	})
}

func TestASecretIsSentAsChangedOnlyWhenItIs(t *testing.T) {
	withRig(t, func(r *rig) {
		r.converge(thing("A", "Name: a, Password: first"))
		r.vendor.objects["a"].properties["Password"] = "rotated by hand"
		r.converge(thing("A", "Name: a, Password: first, Size: 2"))
		r.expect("after another change", r.live("a", "Password"), "rotated by hand")
		r.converge(thing("A", "Name: a, Password: second, Size: 2"))
		r.expect("after its own", r.live("a", "Password"), "second")
	})
}

func TestARemovedNoEchoPropertyGoesBackToItsDefault(t *testing.T) {
	withRig(t, func(r *rig) {
		r.parameters = map[string]string{"P": "7"}
		r.converge(thing("A", "Name: a, Size: !Ref P") + noEchoParameter)
		r.converge(thing("A", "Name: a") + noEchoParameter)
		r.expect("the size", r.live("a", "Size"), "1")
	})
}

func TestARollbackReportsTheSecretThatItCannotRestore(t *testing.T) {
	withRig(t, func(r *rig) {
		first := thing("A", "Name: a, Password: hush-first, Link: !Ref P") + noEchoParameter
		r.parameters = map[string]string{"P": "hush-one"}
		r.converge(first)
		r.parameters["P"] = "hush-two"
		r.expectError(r.deploy(thing("Bad", "Name: bad, Size: 13; DependsOn: A")+strings.Replace(first, "first", "second", 1)), "rolled back")
		r.expectEvent("A", Warning, "Password could not be restored")
		r.expectNoSecret()
		r.expect("a secret that could be read", r.live("a", "Link"), "hush-one")

		r.parameters["P"] = "hush-one"
		r.converge(first)
		r.expect("the password", r.live("a", "Password"), "hush-first")
	})
}

func TestReferencesAreKeptUnresolvedAndRolledBack(t *testing.T) {
	withRig(t, func(r *rig) {
		r.options.References = map[string]string{"{{resolve:ssm:size}}": "4", "{{resolve:secretsmanager:one}}": "hush-1", "{{resolve:secretsmanager:two}}": "hush-2"}
		first := thing("A", "Name: a, Size: '{{resolve:ssm:size}}', Password: '{{resolve:secretsmanager:one}}'")
		r.converge(first)
		r.expectError(r.deploy(thing("A", "Name: a, Size: 13, Password: '{{resolve:secretsmanager:two}}'")), "rolled back")
		r.expect("size and password", []any{r.live("a", "Size"), r.live("a", "Password")}, `[4,"hush-1"]`)

		r.options.References = nil // plan, drift and delete need none
		r.expectSettled(first)
		r.must(r.delete())
	})
}
