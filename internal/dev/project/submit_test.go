package project_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

const versionArn = "arn:aws:cloudformation:us-east-1:123456789012:type/resource/MyOrg-MySQL-User/00000007"

// registryFront answers the registry's calls, which moto lacks, and passes moto the others.
type registryFront struct {
	moto  http.Handler
	calls sync.Map // url.Values by action
}

func (f *registryFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(body))
	action := form.Get("Action")
	result, ours := map[string]string{
		"RegisterType":             "<RegistrationToken>token</RegistrationToken>",
		"DescribeTypeRegistration": "<ProgressStatus>COMPLETE</ProgressStatus><TypeVersionArn>" + versionArn + "</TypeVersionArn>",
		"SetTypeDefaultVersion":    "",
		"ListTypes":                "<TypeSummaries><member><TypeName>Their::Own::Type</TypeName></member></TypeSummaries>",
	}[action]
	if !ours {
		if action == "CreateStack" {
			// moto reads only the list form of this function.
			form.Set("TemplateBody", strings.Replace(form.Get("TemplateBody"), "Fn::GetAtt: ExecutionRole.Arn", "Fn::GetAtt: [ExecutionRole, Arn]", 1))
			body = []byte(form.Encode())
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		f.moto.ServeHTTP(w, r)
		return
	}
	f.calls.Store(action, form)
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)
}

func (f *registryFront) call(t *testing.T, action string) url.Values {
	t.Helper()
	form, ok := f.calls.Load(action)
	if !ok {
		t.Fatalf("%s was not called", action)
	}
	return form.(url.Values)
}

func testSubmit(t *testing.T, checkout project.Checkout, moto *testenv.Moto) {
	target, err := url.Parse(moto.URL)
	if err != nil {
		t.Fatal(err)
	}
	front := &registryFront{moto: httputil.NewSingleHostReverseProxy(target)}
	server := httptest.NewServer(front)
	defer server.Close()

	output, _ := testenv.TryMake(t, checkout, testenv.AWSEnv(server.URL), "submit", "SERVICES=Snyk", "QUOTA=1", "CFN_FLAGS=--verbose --endpoint-url "+server.URL)
	if _, began := front.calls.Load("RegisterType"); began || !strings.Contains(output, "the account's 1 others would be over its quota") {
		t.Errorf("going over the quota gave:\n%s", output)
	}

	testenv.Make(t, checkout, testenv.AWSEnv(server.URL), "submit", "TYPE=MySQL::User", "ORG=MyOrg", "CFN_FLAGS=--endpoint-url "+server.URL)

	registered := front.call(t, "RegisterType")
	if got := registered.Get("TypeName"); got != "MyOrg::MySQL::User" {
		t.Errorf("registered %s", got)
	}
	if got := front.call(t, "SetTypeDefaultVersion").Get("Arn"); got != versionArn {
		t.Errorf("the default version is %s", got)
	}
	_, role, _ := strings.Cut(registered.Get("ExecutionRoleArn"), ":role/")
	if trust := moto.Query(t, "iam", url.Values{"Action": {"GetRole"}, "RoleName": {role}}); !strings.Contains(trust, "type/resource/MyOrg-MySQL-User/") {
		t.Errorf("the execution role does not trust the type under its new name: %s", trust)
	}
	uploaded := moto.Send(t, "s3", http.MethodGet, strings.TrimPrefix(registered.Get("SchemaHandlerPackage"), "s3:/"), "")
	expectPackage(t, uploaded, project.Name{Org: "MyOrg", Service: "MySQL", Resource: "User"})
}
