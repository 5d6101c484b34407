package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/outboard-cfn/outboard/sdk"
)

// encode spells the steps as a graph that is one chain.
func encode(m *Model) object {
	nodes := object{}
	for i, step := range m.Steps {
		node := encodeStep(step, m.StatusCheckHeaders)
		node["id"] = strconv.Itoa(i)
		if i+1 < len(m.Steps) {
			node["next"] = strconv.Itoa(i + 1)
		}
		nodes[strconv.Itoa(i)] = node
	}
	return object{
		"name": sdk.Value(m.Name), "description": sdk.Value(m.Description), "hypothesis": sdk.Value(m.Hypothesis),
		"graph": object{"startId": "0", "nodes": nodes}.inBothSpellings(),
	}
}

func encodeStep(step Step, headers []StatusCheckHeader) object {
	switch {
	case step.Attack != nil:
		return encodeAttack(step.Attack)
	case step.StatusCheck != nil:
		return encodeStatusCheck(step.StatusCheck, headers)
	default:
		// An unsupported step comes here only to be compared, and no declared delay is 0.
		return object{"type": "Delay", "delay": sdk.Value(step.DelaySeconds)}
	}
}

// keepSettings hands back what is set in Gremlin itself: how a run is judged, and what runs beside the steps.
func keepSettings(update *object, live object) {
	if criteria := live.text("passCriteria"); criteria != "" {
		maps.Copy(*update, object{"passCriteria": criteria}.inBothSpellings())
	}
	for _, key := range []string{"observers", "externalActions"} {
		if graph := live.child("graph"); graph.has(key) {
			maps.Copy((*update)["graph"].(object), object{key: graph.get(key)}.inBothSpellings())
		}
	}
}

func decode(document object) *Model {
	description, added := cutDefaults(document.text("description"))
	m := decodeWithout(document, added)
	m.Description = &description
	return m
}

func decodeWithout(document object, added defaults) *Model {
	m := &Model{
		ScenarioId: new(document.text("guid")), Name: new(document.text("name")),
		Hypothesis: new(document.text("hypothesis")), Steps: []Step{},
	}
	graph := document.child("graph")
	nodes := graph.child("nodes")
	visited := map[string]bool{}
	for id := graph.text("startId"); id != ""; {
		node := asObject(nodes[id])
		if node == nil || visited[id] {
			m.Steps = append(m.Steps, unsupported("a jump to the node "+id))
			break
		}
		m.Steps = append(m.Steps, decodeStep(node, added[len(m.Steps)]))
		m.StatusCheckHeaders = append(m.StatusCheckHeaders, decodeHeaders(node)...)
		visited[id], id = true, node.text("next")
	}
	return m
}

func decodeStep(node object, defaults []string) Step {
	switch kind := node.text("type"); {
	case kind == "InfraAttack":
		return decodeAttack(node, defaults)
	case kind == "SynchronousStatusCheck":
		return decodeStatusCheck(node)
	case kind == "Delay" && node.number("delay") > 0:
		return Step{DelaySeconds: new(node.number("delay"))}
	default:
		return unsupported("a step of the type " + cmp.Or(kind, "unknown"))
	}
}

// unsupported describes a step that the type cannot express, so that it shows as drift.
func unsupported(what string) Step { return Step{Unsupported: &what} }

func createdAt(document object) time.Time {
	created, _ := time.Parse(time.RFC3339, document.text("createdAt")) // the zero time says that it is not known
	return created
}

// sorted gives lists whose order does not count one form, so that equal scenarios encode equally.
func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }

// unlessZero leaves out of a model what a template could not declare.
func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
