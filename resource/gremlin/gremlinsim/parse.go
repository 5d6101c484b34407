package gremlinsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// Node is a step. Which fields count depends on Type.
type Node struct {
	Type  string
	Delay int `json:",omitzero"`

	// Command is an InfraAttack's command line, starting with the kind of attack.
	Command           []string            `json:",omitzero"`
	TargetType        string              `json:",omitzero"`
	Tags              map[string][]string `json:",omitzero"`
	HostIDs           []string            `json:",omitzero"`
	Percentage, Count int                 `json:",omitzero"`

	// Endpoint and Evaluation are a SynchronousStatusCheck's.
	Endpoint   *Endpoint   `json:",omitzero"`
	Evaluation *Evaluation `json:",omitzero"`
}

// Endpoint is what a status check calls.
type Endpoint struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	Payload string            `json:"payload,omitzero"`
}

// Evaluation is what a status check expects.
type Evaluation struct {
	OkStatusCodes  []string `json:"okStatusCodes"`
	OkLatencyMaxMs int      `json:"okLatencyMaxMs,omitzero"`
	Body           struct {
		Op         string `json:"op,omitzero"`
		Predicates []any  `json:"predicates,omitempty"`
	} `json:"responseBodyEvaluation,omitzero"`
}

var (
	attackKinds = strings.Fields(`cpu io memory disk thread_bomb blackhole dns latency packet_loss collect_certs
		shutdown time_travel process_killer process_exhaustion gpu`)
	otherNodeTypes = []string{"Concurrent", "Continuous", "ContinuousStatusCheck", "FailureFlag"}

	// defaultArguments are those of Gremlin's Python client, for a few kinds.
	defaultArguments = map[string]string{"cpu": "-l 60 -c 1 -p 100", "latency": "-l 60 -m 100 -h ^api.gremlin.com -p ^53"}

	wordStart = regexp.MustCompile(`[A-Z]`)
)

// key spells a camelCase key as this Gremlin does.
func (s *Server) key(camel string) string {
	if s.options.CamelCase {
		return camel
	}
	return strings.ToLower(wordStart.ReplaceAllString(camel, "_$0"))
}

// tagsKey names the map that selects targets of a type.
func tagsKey(targetType string) string {
	if targetType == "Container" {
		return "multiSelectLabels"
	}
	return "multiSelectTags"
}

// reader takes typed values out of a request, and keeps what went wrong.
type reader struct{ problems []error }

// read leaves into as it is where the path leads to nothing.
func (r *reader) read(into, from any, path ...string) {
	for _, key := range path {
		object, _ := from.(sim.Object)
		from = object[key]
	}
	if from != nil && json.Unmarshal([]byte(sim.JSON(from)), into) != nil {
		r.refuse("%s has the wrong type", strings.Join(path, "."))
	}
}

func (r *reader) refuse(format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf(format, args...))
}

func (s *Server) parse(body sim.Object, c *Scenario) error {
	var r reader
	r.read(&c.Name, body, "name")
	r.read(&c.Description, body, "description")
	r.read(&c.Hypothesis, body, "hypothesis")
	r.read(&c.PassCriteria, body, s.key("passCriteria"))
	if graph := body["graph"]; graph != nil {
		c.Steps, c.Observers = nil, nil
		r.read(&c.Observers, graph, "observers")
		var nodes sim.Object
		var id string
		r.read(&nodes, graph, "nodes")
		r.read(&id, graph, s.key("startId"))
		for nodes[id] != nil && len(c.Steps) <= len(nodes) {
			node := nodes[id]
			c.Steps, id = append(c.Steps, s.parseNode(&r, node)), ""
			r.read(&id, node, "next")
		}
		if id != "" || len(c.Steps) != len(nodes) {
			r.refuse("the nodes are not one chain from %s", s.key("startId"))
		}
	}
	return errors.Join(r.problems...)
}

func (s *Server) parseNode(r *reader, from any) (n Node) {
	switch r.read(&n.Type, from, "type"); n.Type {
	case "Delay":
		r.read(&n.Delay, from, "delay")
	case "InfraAttack":
		s.parseAttack(r, from, &n)
	case "SynchronousStatusCheck":
		r.read(&n.Endpoint, from, "endpointConfiguration")
		r.read(&n.Evaluation, from, "evaluationConfiguration")
		if n.Endpoint == nil || n.Endpoint.URL == "" || n.Evaluation == nil || len(n.Evaluation.OkStatusCodes) == 0 {
			r.refuse("a status check needs a url and okStatusCodes")
		}
	default:
		if !slices.Contains(otherNodeTypes, n.Type) {
			r.refuse("%q is not a type of node", n.Type)
		}
	}
	return n
}

func (s *Server) parseAttack(r *reader, from any, n *Node) {
	var kind string
	r.read(&kind, from, s.key("impactDefinition"), s.key("infraCommandType"))
	r.read(&n.Command, from, s.key("impactDefinition"), s.key("infraCommandArgs"), s.key("cliArgs"))
	if !slices.Contains(attackKinds, kind) || len(n.Command) == 0 || n.Command[0] != kind {
		r.refuse("an attack needs a known %s, with which its arguments start", s.key("infraCommandType"))
	}
	for pair := range slices.Chunk(strings.Fields(defaultArguments[kind]), 2) {
		if s.options.DefaultArguments && !slices.Contains(n.Command, pair[0]) {
			n.Command = append(n.Command, pair...)
		}
	}

	var strategy sim.Object
	r.read(&n.TargetType, from, s.key("targetDefinition"), s.key("targetType"))
	r.read(&strategy, from, s.key("targetDefinition"), "strategy")
	r.read(&n.Percentage, strategy, "percentage")
	r.read(&n.Count, strategy, "count")
	r.read(&n.HostIDs, strategy, s.key("hostIds"))
	if s.options.TagsBesideAttrs {
		r.read(&n.Tags, strategy, s.key(tagsKey(n.TargetType)))
	} else {
		r.read(&n.Tags, strategy, "attrs", tagsKey(n.TargetType))
	}
	if n.TargetType == "" || strategy == nil || n.Percentage > 100 {
		r.refuse("an attack needs a %s with a type and a valid strategy", s.key("targetDefinition"))
	}
}
