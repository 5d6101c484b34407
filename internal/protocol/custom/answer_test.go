package custom_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/customtest"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func reply(status int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestEveryFailureGetsOneAnswerAndRollsBack(t *testing.T) {
	hang := func(ctx context.Context, _ string, _ *item) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		arrange func(w *world, properties props)
		reason  string
	}{
		"a panic in a type": {func(w *world, _ props) {
			w.shop.hook = func(context.Context, string, *item) error { panic("boom") }
		}, "bug"},
		"a panic outside the engine": {func(w *world, _ props) {
			w.server.Handler = func(context.Context, engine.Env, engine.Request) engine.Event { panic("boom") }
		}, "bug"},
		"a panic in the ledger": {func(w *world, _ props) {
			panics := 1
			w.ledger.hook = func(context.Context, bool) error {
				if panics--; panics == 0 {
					panic("boom")
				}
				return nil
			}
		}, "bug"},
		"bad configuration": {func(w *world, _ props) {
			w.server.Config = func(context.Context, engine.Env, string) (json.RawMessage, error) {
				return nil, fault.New(fault.InvalidTypeConfiguration, "unreadable")
			}
		}, "InvalidTypeConfiguration: unreadable"},
		"an unknown type":    {func(w *world, _ props) { w.widget.Type = "Custom::ShopWidgit" }, "did you mean Custom::ShopWidget?"},
		"invalid properties": {func(_ *world, p props) { p["Size"] = "large" }, "InvalidRequest: Size"},
		"a silent vendor":    {func(w *world, _ props) { w.shop.hook = hang }, "NetworkFailure"},
		"a silent vendor and a short ServiceTimeout": {func(w *world, p props) {
			w.shop.hook, p["ServiceTimeout"] = hang, 10
		}, "ServiceTimeout of 10 seconds"},
		"a silent vendor and a short Timeout": {func(w *world, _ props) { w.shop.hook, w.Timeout = hang, 3*time.Second }, "deadline exceeded"},
		"endless work":                        {func(w *world, _ props) { w.shop.building = 2 * time.Hour }, "ServiceTimeout of 3600 seconds (still building)"},
		"too many runs":                       {func(w *world, _ props) { w.shop.building, w.Timeout = time.Hour, 30*time.Second }, "raise its Timeout"},
		"no right to invoke itself": {func(w *world, _ props) {
			w.shop.building = time.Hour
			w.server.Invoke = func(context.Context, string, []byte) error { return errors.New("denied") }
		}, "cannot carry on in another run: denied"},
		"no route to invoke itself": {func(w *world, _ props) {
			w.shop.building = time.Hour
			w.server.Invoke = func(ctx context.Context, _ string, _ []byte) error { <-ctx.Done(); return ctx.Err() }
		}, "cannot carry on in another run"},
		"a missing table": {func(w *world, _ props) {
			w.ledger.hook = func(context.Context, bool) error { return errors.New("no such table") }
		}, "cannot use its ledger: no such table"},
		"a silent table": {func(w *world, p props) {
			p["ServiceTimeout"] = 20
			w.ledger.hook = func(ctx context.Context, _ bool) error { <-ctx.Done(); return ctx.Err() }
		}, "cannot use its ledger"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				properties := props{"Name": "a"}
				c.arrange(w, properties)
				request := w.Request("Create", w.widget, "", properties, nil)
				answer := w.Send(request)
				w.expectError(answer.Err(), c.reason)
				w.must(w.Send(w.Request("Delete", w.widget, answer.ID, properties, nil)).Err())
				if w.expectStock(""); w.Puts(request) != 1 || w.Invocations() > 14 {
					w.Errorf("%d answers in %d invocations", w.Puts(request), w.Invocations())
				}
			})
		})
	}
}

func TestALongReasonKeepsBothEnds(t *testing.T) {
	for _, middle := range []string{"権限がありません", "<&>", "\x00\"", "😀", "\xff"} {
		scenario(t, func(w *world) {
			w.shop.hook = func(context.Context, string, *item) error {
				return fault.New(fault.AccessDenied, "problem %s fix", strings.Repeat(middle, 10240/len(middle)+1))
			}
			reason := w.Send(w.Request("Create", w.widget, "", props{"Name": "a"}, nil)).Reason
			if !strings.HasPrefix(reason, "AccessDenied: problem ") || !strings.HasSuffix(reason, " fix") {
				w.Errorf("got %.60q ... in %d bytes", reason, len(reason))
			}
			if middle == "権限がありません" && (len(reason) < 3700 || strings.ContainsRune(reason, '\uFFFD')) {
				w.Errorf("the reason was cut too short (%d bytes), or inside a character", len(reason))
			}
		})
	}
}

func TestTheURLIsUsedUntouched(t *testing.T) {
	for _, uri := range []string{
		"/arn%3Aaws%3Acloudformation%3Astack/a%7CWidget%7C1?AWSAccessKeyId=K&Expires=1&Signature=a%2Bb%3D",
		"/arn%3aaws%3Acloudformation/a|Widget|1?b=%7C&a=x+y",
	} {
		scenario(t, func(w *world) {
			request := w.Request("Create", w.widget, "", props{"Name": "a"}, nil)
			request["ResponseURL"] = w.Bucket + uri // the bucket refuses any other spelling
			w.must(w.Send(request).Err())
		})
	}
}

func TestAPutThatFailsTwiceIsTriedAgain(t *testing.T) {
	scenario(t, func(w *world) {
		tries := 0
		w.server.Responses = transport(func(r *http.Request) (*http.Response, error) {
			switch tries++; tries {
			case 1:
				<-r.Context().Done()
				return nil, r.Context().Err()
			case 2:
				return reply(http.StatusServiceUnavailable, "<Error><Code>SlowDown</Code></Error>")
			}
			return w.RoundTrip(r)
		})
		w.must(w.Create(w.widget, props{"Name": "a"}))
		if w.Settle(); tries != 3 || w.Invocations() != 1 || strings.Contains(w.log.String(), "X-Amz-Signature") {
			w.Errorf("%d tries in %d invocations, with the log\n%s", tries, w.Invocations(), w.log.String())
		}
	})
}

func TestAnUndeliveredAnswerIsLoggedForRescueAndLeavesNothingBehind(t *testing.T) {
	scenario(t, func(w *world) {
		w.server.Responses = transport(func(*http.Request) (*http.Response, error) { return nil, errors.New("no route") })
		properties := props{"Name": "a", "Password": "hunter2-hunter2"}
		request := w.Request("Create", w.widget, "", properties, nil)
		w.Post(request)
		if _, err := w.Await(request); !errors.Is(err, customtest.ErrNoAnswer) {
			w.Fatal(err)
		}
		w.expectStock("s1 a 1")
		if log := w.log.String(); !strings.Contains(log, "X-Amz-Signature") || !strings.Contains(log, `"PhysicalResourceId":"shop-widget:v1:a"`) ||
			!strings.Contains(log, `"OutboardStatus":"SUCCESS"`) || strings.Contains(log, "hunter2") {
			w.Errorf("the log is\n%s", log)
		}
		w.server.Responses = w.Stack
		w.must(w.Send(w.Request("Delete", w.widget, w.InventID(w.widget), properties, nil)).Err())
		w.expectStock("")
	})
}

func TestLongWorkChangesRunsOnlyNearTheDeadline(t *testing.T) {
	for name, arrange := range map[string]func(*world){"table": func(*world) {}, "no table": (*world).withoutTable} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, func(w *world, r *customtest.Resource) {
				arrange(w)
				w.shop.building = 55 * time.Minute
				w.must(w.Create(r, props{"Name": "a", "Password": "kept-all-along"}))
				if w.expectStock("s1 a 1"); w.Invocations() != 5 || *w.shop.items["s1"].Password != "kept-all-along" {
					w.Errorf("%d invocations", w.Invocations())
				}
			})
		})
	}
}

func TestARequestThatOutlivedItsTimeoutInTheQueueDoesNothing(t *testing.T) {
	scenario(t, func(w *world) {
		request := w.Request("Create", w.widget, "", props{"Name": "a", "ServiceTimeout": 60}, nil)
		time.Sleep(2 * time.Minute)
		w.expectError(w.Send(request).Err(), "ServiceTimeout")
		w.expectStock("")
	})
}

func TestTransientFaultsOfAFirstLookAreWaitedOut(t *testing.T) {
	scenario(t, func(w *world) {
		recovery := time.Now().Add(70 * time.Second)
		w.shop.hook = func(context.Context, string, *item) error {
			if time.Now().Before(recovery) {
				return fault.New(fault.Throttling, "busy")
			}
			return nil
		}
		w.must(w.Create(w.widget, props{"Name": "a"}))
	})
}

func TestWhatCannotBeUsedIsRefusedAndRolledBack(t *testing.T) {
	var deep any = "x"
	for range 9000 {
		deep = []any{deep}
	}
	for want, password := range map[string]any{"nested more than 32 deep": deep, "misspelt": "{{ resolve:secretsmanager:app }}"} {
		scenario(t, func(w *world) {
			refused := props{"Name": "a", "Password": password}
			if err := w.Create(w.widget, refused); !strings.Contains(fmt.Sprint(err), want) {
				w.Errorf("Create: got %v, want %q", err, want)
			}
			w.must(w.Create(w.widget, props{"Name": "a"}))
			if err := w.Update(w.widget, refused); !strings.Contains(fmt.Sprint(err), want) {
				w.Errorf("Update: got %v, want %q", err, want)
			}
			w.expectStock("s1 a 1")
		})
	}
}

func TestADeleteThatIgnoresItsIDSaysSo(t *testing.T) {
	scenario(t, func(w *world) {
		answer := w.Send(w.Request("Delete", w.widget, "some-script's-id", props{"Name": "a"}, nil))
		if w.must(answer.Err()); !strings.Contains(answer.Reason, `Nothing was deleted: the physical id "some-script's-id"`) {
			w.Errorf("the reason is %q", answer.Reason)
		}
	})
}
