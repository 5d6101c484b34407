// Package escalationpolicy is Outboard::PagerDuty::EscalationPolicy.
package escalationpolicy

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

//go:embed schema.json
var source []byte

// Type is the resource type.
var Type = rest.Define(pagerduty.Service, policies, sdk.Definition[*pagerduty.Client, Model]{
	Schema:   source,
	Identity: sdk.Identity{Kind: sdk.UniqueName, Key: []string{"EscalationPolicyId"}, Name: "Name", StampIn: "Description"},
	Validate: validate, Read: read,
	Delete: pagerduty.Deleter(policies, "Give its services another policy, and delete again"),
})

const roundRobin = "round_robin"

type policy struct {
	ID          *string               `json:"id,omitzero"`
	Type        string                `json:"type,omitzero"`
	URL         *string               `json:"html_url,omitzero"`
	Name        *string               `json:"name,omitzero"`
	Description *string               `json:"description,omitzero"`
	NumLoops    *int                  `json:"num_loops,omitzero"`
	Handoff     *string               `json:"on_call_handoff_notifications,omitzero"`
	Teams       []pagerduty.Reference `json:"teams,omitzero"`
	Rules       []rule                `json:"escalation_rules,omitzero"`
}

type rule struct {
	ID      string                `json:"id,omitzero"`
	Delay   *int                  `json:"escalation_delay_in_minutes,omitzero"`
	Targets []pagerduty.Reference `json:"targets,omitzero"`
	// Strategy is text in the specification, and an object in PagerDuty's own clients.
	Strategy json.RawMessage `json:"escalation_rule_assignment_strategy,omitzero"`
}

func (r rule) takesTurns() bool { return strings.Contains(string(r.Strategy), roundRobin) }

func strategy(name string) json.RawMessage { return fmt.Appendf(nil, `{"type": %q}`, name) }

var policies = rest.Resource[Model, policy]{
	Collection: "/escalation_policies", Item: "/escalation_policies/{EscalationPolicyId}",
	Listing: "/escalation_policies?limit=100", Search: "/escalation_policies?limit=100&query={Name}", Paging: pagerduty.Paging,
	RequestEnvelope: "escalation_policy", ReplyEnvelope: "escalation_policy", ListEnvelope: "escalation_policies",
	UpdateMethod: http.MethodPut, Always: []string{"type", "name", "escalation_rules"},
	ToWire: func(m *Model) policy {
		return policy{
			Type: "escalation_policy", Name: m.Name, Description: m.Description, NumLoops: m.NumLoops, Handoff: m.OnCallHandoffNotifications,
			Teams: pagerduty.ReferAll("team", m.Teams), Rules: pagerduty.Each(m.Rules, ruleToWire),
		}
	},
	FromWire: func(p policy) *Model {
		return &Model{
			EscalationPolicyId: p.ID, HtmlUrl: p.URL, Name: p.Name, Description: new(sdk.Value(p.Description)), NumLoops: p.NumLoops,
			OnCallHandoffNotifications: p.Handoff, Teams: pagerduty.IDs(p.Teams), Rules: pagerduty.Each(p.Rules, ruleFromWire),
		}
	},
	// A rule that is sent without its id is a new one, and forgets whose turn it is.
	Keep: func(update *policy, live policy) {
		for i := range min(len(update.Rules), len(live.Rules)) {
			if update.Rules[i].ID = live.Rules[i].ID; live.Rules[i].takesTurns() && !update.Rules[i].takesTurns() {
				update.Rules[i].Strategy = strategy("assign_to_everyone")
			}
		}
	},
}

func ruleToWire(r Rule) rule {
	wire := rule{Delay: r.DelayInMinutes, Targets: slices.Concat(
		pagerduty.ReferAll("user", r.Users), pagerduty.ReferAll("schedule", r.Schedules), pagerduty.ReferAll("schedule_v3", r.ShiftSchedules))}
	if r.AssignmentStrategy != nil { // Some plans refuse any mention of it.
		wire.Strategy = strategy(roundRobin)
	}
	return wire
}

func ruleFromWire(wire rule) Rule {
	targets := map[string][]string{}
	for _, target := range wire.Targets {
		kind := strings.TrimSuffix(target.Type, "_reference")
		targets[kind] = append(targets[kind], target.ID)
	}
	r := Rule{DelayInMinutes: wire.Delay, Users: targets["user"], Schedules: targets["schedule"], ShiftSchedules: targets["schedule_v3"]}
	if wire.takesTurns() {
		r.AssignmentStrategy = new(roundRobin)
	}
	return r
}

func validate(m *Model) (problems sdk.Problems) {
	for i, r := range m.Rules {
		if r.Users == nil && r.Schedules == nil && r.ShiftSchedules == nil {
			problems.Missing(fmt.Sprintf("Rules[%d].Users", i), "is required where a rule has no schedules")
		}
	}
	return problems
}

// read must ask for the strategies, which a plan that lacks them refuses.
func read(ctx context.Context, client *pagerduty.Client, key *Model) (sdk.Object[Model], error) {
	detailed := policies
	detailed.Item += "?include[]=escalation_rule_assignment_strategies"
	live, err := detailed.Read(ctx, client.Client, key)
	if status := rest.Status(err); status == http.StatusForbidden || status == http.StatusPaymentRequired {
		return policies.Read(ctx, client.Client, key)
	}
	return live, err
}
