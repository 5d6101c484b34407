package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk"
)

// warn reports network attacks that could cut the agent off, so that nobody can halt them. Gremlin's own
// client spares the API and DNS by itself. Whether the server does is not documented.
func warn(m *Model) (problems sdk.Problems) {
	for i, step := range m.Steps {
		attack := step.Attack
		if attack == nil || !slices.Contains([]string{"blackhole", "latency", "packet_loss"}, sdk.Value(attack.Type)) {
			continue
		}
		hosts, ports := attack.values("-h", "--hostname", "-i", "--ipaddress"), attack.values("-p", "--egress_port")
		var lacking []string
		if hits(hosts, "api.gremlin.com") && hits(ports, "443") {
			lacking = append(lacking, `{Flag: -h, Value: "^api.gremlin.com"}`)
		}
		if hits(hosts, "the resolver") && hits(ports, "53") {
			lacking = append(lacking, `{Flag: -p, Value: "^53"}`)
		}
		if len(lacking) > 0 {
			problems.Add(fmt.Sprintf("Steps[%d].Attack", i), "may cut Gremlin's agent off from its API or from DNS; spare them with the Arguments %s", strings.Join(lacking, " and "))
		}
	}
	return problems
}

// values returns the items of the lists that the given flags have.
func (a *Attack) values(flags ...string) (all []string) {
	for _, argument := range a.Arguments {
		if slices.Contains(flags, sdk.Value(argument.Flag)) {
			all = append(all, strings.Split(sdk.Value(argument.Value), ",")...)
		}
	}
	return all
}

// hits reports whether a filter lets an attack reach something. An item with ^ is spared, and any other
// confines the attack to those that are named.
func hits(filter []string, item string) bool {
	confined := slices.ContainsFunc(filter, func(named string) bool { return !strings.HasPrefix(named, "^") })
	return !slices.Contains(filter, "^"+item) && (!confined || slices.Contains(filter, item))
}
