package awsapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

type fakeAWS func(*http.Request) (*http.Response, error)

func (f fakeAWS) Do(r *http.Request) (*http.Response, error) { return f(r) }

func (f fakeAWS) in(t *testing.T, region string) aws.Config {
	t.Setenv("AWS_ENDPOINT_URL", "")
	config := FromCredentials(region, "id", "key", "token")
	config.HTTPClient = f
	return config
}

func answer(status int, body string, header ...string) (*http.Response, error) {
	reply := &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body)), Header: http.Header{}}
	if len(header) == 2 {
		reply.Header.Set(header[0], header[1])
	}
	return reply, nil
}

func TestEndpointsFollowTheARN(t *testing.T) {
	for region, want := range map[string]string{
		"eu-west-1": "amazonaws.com", "us-gov-west-1": "amazonaws.com", "cn-north-1": "amazonaws.com.cn",
		"eusc-de-east-1": "amazonaws.eu", "us-iso-east-1": "c2s.ic.gov", "us-isob-east-1": "sc2s.sgov.gov",
		"eu-isoe-west-1": "cloud.adc-e.uk", "us-isof-south-1": "csp.hci.ic.gov",
	} {
		config := fakeAWS(func(r *http.Request) (*http.Response, error) {
			if r.URL.String() != "https://secretsmanager."+region+"."+want+"/" ||
				!strings.Contains(r.Header.Get("Authorization"), "/"+region+"/secretsmanager/") || r.Header.Get("X-Amz-Security-Token") != "token" {
				t.Errorf("%s: got %s with %v", region, r.URL, r.Header)
			}
			return answer(200, `{"SecretString": "s"}`)
		}).in(t, "us-east-1")
		if got, err := SecretValue(t.Context(), config, "arn:aws:secretsmanager:"+region+":1:secret:a"); got != "s" || Domain(region) != want {
			t.Errorf("%s: %q in %s, %v", region, got, Domain(region), err)
		}
	}
}

func TestARegionCannotNameAnotherHost(t *testing.T) {
	config := fakeAWS(func(r *http.Request) (*http.Response, error) {
		t.Errorf("sent a request to %s", r.URL)
		return answer(200, "{}")
	}).in(t, "")
	for _, region := range []string{"", "a-b-c.example/", "a-b-c@example#-1", "US-EAST-1"} {
		if _, err := SecretValue(t.Context(), config, "arn:aws:secretsmanager:"+region+":1:secret:a"); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("%q: %v", region, err)
		}
	}
}

func TestErrorsKeepTheirTypeAndOnlyTransientOnesAreRetried(t *testing.T) {
	for _, c := range []struct {
		status            int
		body, header, typ string
		code              fault.Code
	}{
		{400, `{"__type": "com.amazonaws.dynamodb.v20120810#ResourceNotFoundException", "message": "m"}`, "", "ResourceNotFoundException", fault.InvalidRequest},
		{404, `{"Type": "User", "Message": "m"}`, "ResourceNotFoundException:http://internal/", "ResourceNotFoundException", fault.InvalidRequest},
		{400, `{"__type": "ThrottlingException"}`, "", "ThrottlingException", fault.Throttling},
		{400, `{"__type": "AccessDeniedException"}`, "", "AccessDeniedException", fault.AccessDenied},
		{400, `{"__type": "ExpiredTokenException"}`, "", "ExpiredTokenException", fault.InvalidCredentials},
		{403, `{"__type": "InvalidClientTokenId"}`, "", "InvalidClientTokenId", fault.InvalidCredentials},
		{409, `{}`, "ResourceConflictException", "ResourceConflictException", fault.ResourceConflict},
		{502, `<html>`, "", "", fault.ServiceInternalError},
		{302, ``, "", "UnknownError", fault.GeneralServiceException},
	} {
		calls := 0
		config := fakeAWS(func(*http.Request) (*http.Response, error) {
			calls++
			return answer(c.status, c.body, "X-Amzn-ErrorType", c.header)
		}).in(t, "us-east-1")
		synctest.Test(t, func(t *testing.T) {
			_, err := SecretValue(t.Context(), config, "s")
			// The SDK leaves a conflict to its caller.
			if want := map[bool]int{true: 3, false: 1}[c.code.Transient() && c.status != 409]; c.typ != "" && !Is(err, c.typ) || !fault.Is(err, c.code) || calls != want {
				t.Errorf("%s: got %s (%v) after %d calls", c.typ, fault.CodeOf(err), err, calls)
			}
		})
	}
}

func TestASilentServiceEndsInTime(t *testing.T) {
	config := fakeAWS(func(r *http.Request) (*http.Response, error) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}).in(t, "us-east-1")
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if _, err := Parameter(context.Background(), config, "p", false); !fault.Is(err, fault.NetworkFailure) || time.Since(began) > 17*time.Second {
			t.Errorf("%v after %s", err, time.Since(began))
		}
	})
}

func TestInvoke(t *testing.T) {
	t.Setenv("AWS_LAMBDA_FUNCTION_NAME", "caller")
	t.Setenv("_X_AMZN_TRACE_ID", "Root=1")
	var kinds []string
	config := fakeAWS(func(r *http.Request) (*http.Response, error) {
		const want = "https://lambda.eu-west-1.amazonaws.com/2015-03-31/functions/arn%3Aaws%3Alambda%3Aeu-west-1%3A1%3Afunction%3Af/invocations"
		if r.URL.String() != want || r.Header.Get("X-Amzn-Trace-Id") != "Root=1" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		kinds = append(kinds, r.Header.Get("X-Amz-Invocation-Type"))
		return answer(200, `{"errorType": "Sandbox.Timedout", "errorMessage": "after 3.00 seconds"}`, "X-Amz-Function-Error", "Unhandled")
	}).in(t, "us-east-1")
	const function = "arn:aws:lambda:eu-west-1:1:function:f"
	_, err := Invoke(t.Context(), config, function, []byte("{}"))
	if failure, ok := errors.AsType[*FunctionError](err); !ok || !failure.TimedOut() {
		t.Errorf("got %v", err)
	}
	if err := InvokeLater(t.Context(), config, function, []byte("{}")); err != nil || strings.Join(kinds, " ") != "RequestResponse Event" {
		t.Errorf("got %v and %q", err, kinds)
	}
}

func TestFIPSAndDualStackSettingsAreHonoured(t *testing.T) {
	for variable, want := range map[string]string{
		"AWS_USE_FIPS_ENDPOINT": "ssm-fips.us-east-1.amazonaws.com", "AWS_USE_DUALSTACK_ENDPOINT": "ssm.us-east-1.api.aws",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "true")
			config := fakeAWS(func(r *http.Request) (*http.Response, error) {
				return answer(200, `{"Parameter": {"Value": "`+r.URL.Host+`"}}`)
			}).in(t, "us-east-1")
			if got, err := Parameter(t.Context(), config, "p", false); got != want {
				t.Errorf("asked %s (%v), want %s", got, err, want)
			}
		})
	}
}

func TestMissingCredentialsAreNamed(t *testing.T) {
	config := fakeAWS(nil).in(t, "us-east-1")
	config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{}, errors.New("the session has expired")
	})
	if _, err := SecretValue(t.Context(), config, "s"); !fault.Is(err, fault.InvalidCredentials) || !strings.Contains(err.Error(), "expired") {
		t.Errorf("got %s: %v", fault.CodeOf(err), err)
	}
}
