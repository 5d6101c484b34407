package coderepositorytarget

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/retry"
	"github.com/outboard-cfn/outboard/resource/snyk/snyksim"
)

// Virtual time needs a *testing.T, so these two measures are tests. `make bench` prints their logs.

// latency is what each request to Snyk takes in them.
const latency = 100 * time.Millisecond

func TestSpeedOfNoticingAnImportsEnd(t *testing.T) {
	allowed := func(length time.Duration) time.Duration { return min(2*time.Second+length/10, 20*time.Second) }
	var waits, polls []time.Duration
	// Polls do not depend on the import's length, so one long import shows the wait for every length.
	simulate(t, likeliest, func(s *stack) {
		var started time.Time
		s.snyk.SetImportTime(10 * time.Minute)
		s.serve(slow(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/import") {
				started = time.Now()
			} else if strings.Contains(r.URL.Path, "/import/") {
				polls = append(polls, time.Since(started))
			}
			s.snyk.ServeHTTP(w, r)
		}), latency))
		s.must(s.create(apiWith()))
	})
	var longest time.Duration
	var closest float64
	for i := 1; i < len(polls); i++ {
		// The unluckiest import ends just after a poll.
		if length := max(polls[i-1], 5*time.Second); length < polls[i] {
			wait := polls[i] - length
			waits, longest, closest = append(waits, wait), max(longest, wait), max(closest, wait.Seconds()/allowed(length).Seconds())
		}
	}
	t.Logf("imports of 5 s to 10 min: noticed after at most %s, and at most %.0f%% of the time allowed; %d polls in 10 min", longest, 100*closest, len(polls))
	if len(waits) == 0 || closest > 1 {
		t.Errorf("polls at %v", polls)
	}
}

// crowd is a stack that creates many targets at once.
type crowd struct {
	targets, projects int
	// stagger is the time over which CloudFormation starts them.
	stagger  time.Duration
	rest, v1 int // requests a minute
	imports  time.Duration
	options  snyksim.Options
}

func TestSpeedOfACrowdUnderRateLimits(t *testing.T) {
	// A tenth of the stack that `make bench` creates, under a tenth of Snyk's limits.
	crowd{targets: 50, projects: 4, rest: 162, v1: 200, imports: 30 * time.Second}.check(t)
}

// check starts the crowd at once and over a minute, each at five points of a round of the shared pause.
func (c crowd) check(t *testing.T) {
	t.Helper()
	for _, c.stagger = range []time.Duration{time.Second, time.Minute} {
		for offset := time.Duration(0); offset < 70*time.Second; offset += 14 * time.Second {
			// The first minute goes to polls, and three rounds follow: 1.85 times the least.
			if took, shortest := c.measure(t, offset); took.Seconds() > 1.85*shortest.Seconds() {
				t.Errorf("took %s, where the limits allow %s", took, shortest)
			}
		}
	}
}

// measure starts the stack at an offset from the full hour, since pauses end by the clock.
func (c crowd) measure(t *testing.T, offset time.Duration) (took, shortest time.Duration) {
	t.Helper()
	c.options.SeparateJobs = true // or the simulator would spend its time writing out one vast job
	simulate(t, c.options, func(s *stack) {
		model := func(i int) object {
			name := fmt.Sprintf("acme/service-%03d", i)
			s.snyk.AddRepository(snyksim.Repository{Name: name, Files: append(snyksim.ManyFiles(c.projects-2), "Dockerfile"), Code: true})
			return apiWith("Repository", name, "ProjectTags", tags("a"), "PullRequests", object{"Checks": true})
		}
		s.snyk.SetRateLimits(c.rest, c.v1)
		s.snyk.SetImportTime(c.imports)
		s.client.Retries = 3
		s.serve(slow(s.snyk, latency))

		// The calls needed are those of a Create that has Snyk to itself, with one poll.
		s.must(s.create(model(c.targets)))
		rest, v1 := 0, 1
		for _, call := range s.snyk.TakeCalls() {
			if strings.Contains(call.Route, "/rest/") {
				rest += c.targets
			} else if !strings.Contains(call.Route, "/import/") {
				v1++
			}
		}
		v1 *= c.targets
		shortest = max(c.imports, time.Duration(rest)*time.Minute/time.Duration(c.rest), time.Duration(v1)*time.Minute/time.Duration(c.v1))
		time.Sleep(time.Until(time.Now().Truncate(time.Hour).Add(time.Hour + offset)))

		start := time.Now()
		var creates sync.WaitGroup
		r := rand.New(rand.NewPCG(7, uint64(offset)))
		for i := range c.targets {
			stagger := time.Duration(r.Int64N(int64(c.stagger)))
			creates.Go(func() {
				_ = retry.Sleep(s.Context(), stagger)
				if o := s.create(model(i)); o.err != nil {
					s.Errorf("target %d: %v", i, o.err)
				}
			})
		}
		creates.Wait()
		took = time.Since(start)
		calls, refused := s.snyk.TakeCalls(), 0
		for _, call := range calls {
			if call.Status == http.StatusTooManyRequests {
				refused++
			}
		}
		s.Logf("%d targets of %d projects, started over %s at +%s: %.0f s, %.2f times the %.0f s that %d REST and %d v1 calls need (%d sent, %d refused)",
			c.targets, c.projects, c.stagger, offset, took.Seconds(), took.Seconds()/shortest.Seconds(), shortest.Seconds(), rest, v1, len(calls), refused)
	})
	return took, shortest
}
