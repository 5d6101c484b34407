package gremlin

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Scenario is a chain of steps. Its JSON form is that of the resource's properties.
type Scenario struct {
	ID          string `json:"ScenarioId,omitzero"`
	Name        string
	Description string
	Hypothesis  string
	Steps       []Step
	Headers     []Header `json:"StatusCheckHeaders,omitzero"`

	stamp   string
	created time.Time
	// What follows is set in Gremlin itself, and handed back unchanged.
	passCriteria string
	beside       object // the parts of the graph that run beside the steps
}

// Step has exactly one field set.
type Step struct {
	Attack       *Attack      `json:",omitzero"`
	DelaySeconds int          `json:",omitzero"`
	StatusCheck  *StatusCheck `json:",omitzero"`
	// Unsupported describes a step that the other fields cannot, so that it shows as drift.
	Unsupported string `json:",omitzero"`
}

func (s *Scenario) encode() object {
	nodes := object{}
	for i, step := range s.Steps {
		node := step.encode(s.Headers)
		node["id"] = strconv.Itoa(i)
		if i+1 < len(s.Steps) {
			node["next"] = strconv.Itoa(i + 1)
		}
		nodes[strconv.Itoa(i)] = node
	}
	graph := object{"startId": "0", "nodes": nodes}
	maps.Copy(graph, s.beside)
	document := object{
		"name": s.Name, "description": withStamp(s.Description, s.stamp), "hypothesis": s.Hypothesis,
		"graph": graph.inBothSpellings(),
	}
	if s.passCriteria != "" {
		document["passCriteria"] = s.passCriteria
	}
	return document.inBothSpellings()
}

func (s Step) encode(headers []Header) object {
	switch {
	case s.Attack != nil:
		return s.Attack.encode()
	case s.StatusCheck != nil:
		return s.StatusCheck.encode(headers)
	default:
		// An unsupported step comes here only to be compared, and no declared delay is 0.
		return object{"type": "Delay", "delay": s.DelaySeconds}
	}
}

func decodeScenario(document object) *Scenario {
	s := &Scenario{
		ID: document.text("guid"), Name: document.text("name"), Hypothesis: document.text("hypothesis"),
		Steps: []Step{}, passCriteria: document.text("passCriteria"), beside: object{},
	}
	s.Description, s.stamp = cutStamp(document.text("description"))
	s.created, _ = time.Parse(time.RFC3339, document.text("createdAt")) // without it, ids break the tie

	graph := document.child("graph")
	for _, key := range []string{"observers", "externalActions"} {
		if graph.has(key) {
			s.beside[key] = graph.get(key)
		}
	}
	nodes := graph.child("nodes")
	visited := map[string]bool{}
	for id := graph.text("startId"); id != ""; {
		node := asObject(nodes[id])
		if node == nil || visited[id] {
			s.Steps = append(s.Steps, Step{Unsupported: "a jump to the node " + id})
			break
		}
		s.Steps = append(s.Steps, decodeStep(node))
		s.Headers = append(s.Headers, decodeHeaders(node)...)
		visited[id], id = true, node.text("next")
	}
	return s
}

func decodeStep(node object) Step {
	switch kind := node.text("type"); {
	case kind == "InfraAttack":
		return decodeAttack(node)
	case kind == "SynchronousStatusCheck":
		return decodeStatusCheck(node)
	case kind == "Delay" && node.number("delay") > 0:
		return Step{DelaySeconds: node.number("delay")}
	default:
		return Step{Unsupported: "a step of the type " + cmp.Or(kind, "unknown")}
	}
}

// sorted gives lists whose order does not count one form, so that equal scenarios encode equally.
func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }
