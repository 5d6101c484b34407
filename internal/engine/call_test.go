package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestTransientFaultsAreWaitedOutWithinABudget(t *testing.T) {
	for code, budget := range map[fault.Code]time.Duration{fault.ServiceInternalError: 5 * time.Minute, fault.Throttling: 30 * time.Minute} {
		inShop(t, func(s *shop) {
			s.fails("create", -1, fault.New(code, "busy"))
			began := time.Now()
			events := s.run(engine.Create, bolt)
			s.expect(events, "IN_PROGRESS+ "+string(code)+"+", "busy (gave up after")
			if spent := time.Since(began); spent > budget+2*time.Second || spent < budget-31*time.Second {
				t.Errorf("%s: gave up after %s", code, spent)
			}
			if first, later := events[1].CallbackDelaySeconds, events[6].CallbackDelaySeconds; first > 2 || later < 15 || later > 30 {
				t.Errorf("delays grew from %d s to %d s", first, later)
			}

			// CloudFormation retries such a failure, and must not be told that the object is another's.
			s.before, s.widgets["top/bolt"] = nil, widget{}
			retry := engine.Request{Action: engine.Create, Properties: json.RawMessage(bolt), CallbackContext: events.last().CallbackContext}
			s.expect(trace{s.call(s.Context(), retry)}, "SUCCESS+")
		})
	}
}

func TestTheVendorsRetryAfterIsHonoured(t *testing.T) {
	inShop(t, func(s *shop) {
		throttled := fault.New(fault.Throttling, "slow down")
		throttled.RetryAfter = 90 * time.Second
		s.fails("create", 1, throttled)
		if delay := s.run(engine.Create, bolt)[1].CallbackDelaySeconds; delay <= 90 || delay > 92 {
			t.Errorf("the delay is %d s", delay)
		}
	})
}

func TestProgressRenewsTheBudget(t *testing.T) {
	inShop(t, func(s *shop) {
		s.before = func(_ context.Context, handler string, change *sdk.Change[widget]) error {
			var progress struct{ Done int }
			if handler != "create" {
				return nil
			}
			if err := change.Resume(&progress); err != nil || progress.Done == 400 {
				return err
			}
			progress.Done++
			return fault.New(fault.ServiceInternalError, "busy")
		}
		s.expect(s.run(engine.Create, bolt), "IN_PROGRESS+ SUCCESS+")
	})
}

func TestAnEndlessWaitEndsBeforeCloudFormationsTimeOut(t *testing.T) {
	inShop(t, func(s *shop) {
		s.fails("create", -1, engine.Wait(20*time.Second, "importing"))
		began := time.Now()
		s.expect(s.run(engine.Create, bolt), "IN_PROGRESS+ NotStabilized+", "not finished within 60 minutes: importing")
		if spent := time.Since(began); spent > time.Hour || spent < 58*time.Minute {
			t.Errorf("gave up after %s", spent)
		}
	})
}

func TestAHungVendorIsAnsweredInTime(t *testing.T) {
	for _, c := range []struct {
		action         engine.Action
		deadline, want time.Duration
	}{
		{engine.Delete, time.Hour, 40 * time.Second},
		{engine.Read, time.Hour, 22 * time.Second},
		{engine.Delete, 3 * time.Second, 2500 * time.Millisecond},
	} {
		inShop(t, func(s *shop) {
			s.before = func(ctx context.Context, _ string, _ *sdk.Change[widget]) error { <-ctx.Done(); return ctx.Err() }
			ctx, cancel := context.WithTimeout(context.Background(), c.deadline)
			defer cancel()
			began := time.Now()
			s.call(ctx, engine.Request{Action: c.action, Properties: json.RawMessage(boltByID)})
			s.same(time.Since(began), c.want.String())
		})
	}
}

func TestSecretsStayOutOfMessagesAndLogs(t *testing.T) {
	const echo = "syntax error near 'hunter2!' with shop-token"
	for _, fail := range []func() error{func() error { return errors.New(echo) }, func() error { panic(echo) }} {
		inShop(t, func(s *shop) {
			s.before = func(context.Context, string, *sdk.Change[widget]) error { return fail() }
			for _, text := range []string{s.run(engine.Create, bolt).last().Message, s.log.String()} {
				if !strings.Contains(text, "syntax error near '****' with ****") || strings.Contains(text, "hunter2") {
					t.Errorf("got %s", text)
				}
			}
		})
	}
}
