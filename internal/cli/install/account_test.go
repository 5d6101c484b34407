package install_test

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// account is ministack behind a stub of the registry, which it lacks.
type account struct {
	t      *testing.T
	config aws.Config
	proxy  http.Handler

	mu sync.Mutex
	// others are private types that are not ours.
	others         []string
	configurations map[string]string
}

func newAccount(t *testing.T) *account {
	a := &account{t: t, configurations: map[string]string{}}
	front := httptest.NewServer(a)
	t.Cleanup(front.Close)
	target, err := url.Parse(testenv.StartMinistack(t, front.URL).URL)
	if err != nil {
		t.Fatal(err)
	}
	a.config, a.proxy = testenv.AWSConfig(front.URL), httputil.NewSingleHostReverseProxy(target)
	return a
}

// asParameters has a template record each type as an SSM parameter, with the same dependencies and conditions.
// ministack's conditions have no Fn::Join, so there a list is empty if its first item is.
var asParameters = strings.NewReplacer(
	`!Equals [!Join ["", `, "!Equals [!Select [0, ",
	"AWS::CloudFormation::ResourceVersion", "AWS::SSM::Parameter", "AWS::CloudFormation::ResourceDefaultVersion", "AWS::SSM::Parameter",
	" TypeName: ", " Type: String\n      Description: ", " SchemaHandlerPackage: ", " Value: ", " TypeVersionArn: ", " Type: String\n      Value: ")

var registers = regexp.MustCompile(`  Registers(\w+): !Not\n(    .*\n)+`)

// withServicesDecided has our own evaluator decide the conditions that use Fn::Split, which ministack cannot.
func (a *account) withServicesDecided(form url.Values) string {
	body, given := form.Get("TemplateBody"), map[string]string{}
	for i := 1; form.Has(fmt.Sprintf("Parameters.member.%d.ParameterKey", i)); i++ {
		given[form.Get(fmt.Sprintf("Parameters.member.%d.ParameterKey", i))] = form.Get(fmt.Sprintf("Parameters.member.%d.ParameterValue", i))
	}
	parsed, err := template.Parse("template.yml", []byte(body), nil)
	if err != nil {
		a.t.Error(err)
		return body
	}
	bound, _ := parsed.Bind(template.Inputs{Parameters: given, Partial: true}) // ministack judges the parameters
	return registers.ReplaceAllStringFunc(body, func(condition string) string {
		service := registers.FindStringSubmatch(condition)[1]
		chosen := slices.ContainsFunc(bound.Resources(), func(r *template.Resource) bool { return strings.HasPrefix(r.Name, service) })
		return fmt.Sprintf("  Registers%s: !Equals [is-true, is-%t]\n", service, chosen)
	})
}

// packages returns the URL of each registered type's package.
func (a *account) packages() map[string]string {
	client, found := ssm.NewFromConfig(a.config), map[string]string{}
	for pages := ssm.NewDescribeParametersPaginator(client, &ssm.DescribeParametersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(a.t.Context())
		if err != nil {
			a.t.Error(err)
			break
		}
		for _, parameter := range page.Parameters {
			if value, err := client.GetParameter(a.t.Context(), &ssm.GetParameterInput{Name: parameter.Name}); err == nil && aws.ToString(parameter.Description) != "" {
				found[*parameter.Description] = *value.Parameter.Value
			}
		}
	}
	return found
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var form url.Values
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ = url.ParseQuery(string(body))
	}
	action := form.Get("Action")
	if !slices.Contains([]string{"ListTypes", "SetTypeConfiguration", "BatchDescribeTypeConfigurations"}, action) {
		if form.Has("TemplateBody") {
			form.Set("TemplateBody", asParameters.Replace(a.withServicesDecided(form)))
			body = []byte(form.Encode())
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		a.proxy.ServeHTTP(w, r)
		return
	}

	registered, result := a.packages(), ""
	a.mu.Lock()
	defer a.mu.Unlock()
	switch name := form.Get("TypeName"); {
	case action == "ListTypes":
		for _, name := range slices.AppendSeq(slices.Clone(a.others), maps.Keys(registered)) {
			result += "<member><TypeName>" + name + "</TypeName></member>"
		}
		result = "<TypeSummaries>" + result + "</TypeSummaries>"
	case action == "BatchDescribeTypeConfigurations":
		if text := a.configurations[form.Get("TypeConfigurationIdentifiers.member.1.TypeName")]; text != "" {
			result = "<TypeConfigurations><member><Configuration>" + html.EscapeString(text) + "</Configuration></member></TypeConfigurations>"
		}
	case registered[name] == "":
		http.Error(w, "<ErrorResponse><Error><Code>TypeNotFoundException</Code></Error></ErrorResponse>", http.StatusNotFound)
		return
	default:
		a.configurations[name] = form.Get("Configuration")
	}
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)
}

func (a *account) configurationOf(name string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.configurations[name]
}

func (a *account) addOtherTypes(n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for range n {
		a.others = append(a.others, fmt.Sprint("Their::Own::Type", len(a.others)))
	}
}
