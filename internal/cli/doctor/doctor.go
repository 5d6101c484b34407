// Package doctor tries a configuration with reads that change nothing.
package doctor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/protocol/relay"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// The outcomes of a Check.
const (
	Passed  = "ok"
	Skipped = "skipped"
	Failed  = "failed"
)

// Check is the outcome for one service, or for one of its servers.
type Check struct {
	Service string `json:"service"`
	Subject string `json:"subject,omitempty"`
	// Relay is the function that made the read, if any.
	Relay  string `json:"relay,omitempty"`
	Status string `json:"status"`
	// Cause sorts a failure, and Message says how to mend it.
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message"`
}

// Section is a configuration to try, with one service's section at most, and a type of that service.
type Section struct {
	Type   *engine.Type
	Config json.RawMessage
}

// Examine tries all sections side by side. given holds the values of references that need no fetching.
func Examine(ctx context.Context, env engine.Env, sections []Section, given map[string]string) []Check {
	checks := make([][]Check, len(sections))
	var running sync.WaitGroup
	for i, section := range sections {
		running.Go(func() { checks[i] = section.examine(ctx, env.Complete(), given) })
	}
	running.Wait()
	return slices.Concat(checks...)
}

func (s Section) examine(ctx context.Context, env engine.Env, given map[string]string) (checks []Check) {
	check := Check{Service: s.Type.Service()}
	if len(s.Config) == 0 {
		check.Status, check.Message = Skipped, s.Type.Name()+" is registered, and has no configuration"
		return []Check{check}
	}
	config, err := (&dynref.Resolver{AWS: env.AWS, Secrets: env.Secrets, Given: given}).JSON(ctx, s.Config)
	if err != nil {
		return []Check{check.with(engine.Finding{Code: fault.InvalidTypeConfiguration, Message: env.Secrets.Hide(err.Error())})}
	}
	check.Relay, _ = relay.FunctionFor(s.Type.Name(), config) // the call reports a malformed one
	event := relay.Forward(s.Type.Handle)(ctx, env, engine.Request{TypeName: s.Type.Name(), Action: engine.Examine, Config: config})

	var findings []engine.Finding
	switch err := engine.ErrorOf(event); {
	case fault.Is(err, fault.InvalidRequest) && check.Relay != "":
		findings = []engine.Finding{{Code: fault.InvalidTypeConfiguration, Message: "the relay runs an earlier release, which cannot be examined: upgrade it"}}
	case err != nil:
		findings = []engine.Finding{{Code: fault.CodeOf(err), Message: err.Error()}}
	case jsonvalue.Convert(event.ResourceModels, &findings) != nil:
		findings = []engine.Finding{{Code: fault.ServiceInternalError, Message: "the relay's answer is damaged"}}
	}
	for _, finding := range findings {
		checks = append(checks, check.with(finding))
	}
	return checks
}

func (c Check) with(finding engine.Finding) Check {
	c.Subject, c.Message = finding.Subject, finding.Message
	switch finding.Code {
	case "":
		c.Status = Passed
	case fault.InvalidRequest:
		c.Status = Skipped
	default:
		c.Status, c.Cause = Failed, causeOf(finding)
	}
	return c
}

func causeOf(finding engine.Finding) string {
	switch finding.Code {
	case fault.InvalidCredentials:
		return "credential"
	case fault.AccessDenied:
		return "rights"
	case fault.NetworkFailure:
		return "network"
	case fault.ServiceLimitExceeded:
		return "plan"
	case fault.InvalidTypeConfiguration:
		// CloudFormation has no code for TLS, and a code is all that crosses the relay beside the message.
		if strings.Contains(finding.Message, "certificate") || strings.Contains(finding.Message, "TLS") {
			return "tls"
		}
		return "configuration"
	default:
		return "service"
	}
}
