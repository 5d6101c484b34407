package testenv

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// Moto is a running moto server, which stands in for every AWS service at its URL.
type Moto struct{ server }

// StartMoto starts an empty moto. That takes seconds, so let subtests share one.
func StartMoto(t testing.TB) *Moto {
	t.Helper()
	return &Moto{serve(t, Tool(t, "moto_server"), AWSEnv(NoAWS(t)), func(port int) []string {
		return []string{"--host", "127.0.0.1", "--port", strconv.Itoa(port)}
	})}
}

// Config returns the configuration of a client of this moto.
func (m *Moto) Config() aws.Config { return AWSConfig(m.URL) }

// Env returns the environment of a program that uses this moto.
func (m *Moto) Env() []string { return AWSEnv(m.URL) }

// Secrets returns a client of this moto's Secrets Manager.
func (m *Moto) Secrets() *secretsmanager.Client { return secretsmanager.NewFromConfig(m.Config()) }

// StoreSecret makes a secret and returns its ARN.
func (m *Moto) StoreSecret(t testing.TB, name, text string) string {
	t.Helper()
	made, err := m.Secrets().CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: &name, SecretString: &text})
	if err != nil {
		t.Fatal(err)
	}
	return *made.ARN
}

// ChangeSecret gives a secret a new version.
func (m *Moto) ChangeSecret(t testing.TB, name, text string) {
	t.Helper()
	if _, err := m.Secrets().PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: &name, SecretString: &text}); err != nil {
		t.Fatal(err)
	}
}

// Send makes an unsigned call of a service, and returns the reply's body.
func (m *Moto) Send(t testing.TB, service, method, path, form string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, m.URL+path, strings.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	// moto reads only the service from this header.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/"+Region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	if service != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s, %v\n%s", service, path, response.Status, err, body)
	}
	return body
}

// Query makes a call of AWS's query protocol, and returns the reply with the policies in it legible.
func (m *Moto) Query(t testing.TB, service string, form url.Values) string {
	t.Helper()
	reply, err := url.PathUnescape(string(m.Send(t, service, http.MethodPost, "/", form.Encode())))
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// Element returns the text of the first element of that name in a reply to Query.
func Element(reply, name string) string {
	_, rest, _ := strings.Cut(reply, "<"+name+">")
	text, _, _ := strings.Cut(rest, "</"+name+">")
	return html.UnescapeString(text)
}
