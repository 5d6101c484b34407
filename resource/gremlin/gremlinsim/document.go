package gremlinsim

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

// spelt returns an object with its own keys in this Gremlin's spelling.
func (s *Server) spelt(camel sim.Object) sim.Object {
	object := sim.Object{}
	for key, value := range camel {
		object[s.key(key)] = value
	}
	return object
}

// document renumbers the nodes, and adds to them much that no request had, as Gremlin does.
func (s *Server) document(c *Scenario) sim.Object {
	nodes := sim.Object{}
	for i, step := range c.Steps {
		id := strconv.Itoa(i)
		node := s.nodeDocument(step)
		node["type"], node["id"], node["guid"], node["state"] = step.Type, id, c.ID+"-"+id, sim.Object{"lifecycle": "NotStarted"}
		if i+1 < len(c.Steps) {
			node["next"] = strconv.Itoa(i + 1)
		}
		nodes[id] = node
	}
	graph := sim.Object{"nodes": nodes, "observers": append([]any{}, c.Observers...)}
	if len(nodes) > 0 {
		graph["startId"] = "0"
	}

	state, layout := "DRAFT", "2006-01-02T15:04:05.000Z"
	if c.Published {
		state = "PUBLISHED"
	}
	if c.Archived && !s.options.ArchivedKeepsState {
		state = "ARCHIVED"
	}
	if s.options.WholeSeconds {
		layout = time.RFC3339
	}
	document := sim.Object{
		"orgId": c.team, "guid": c.ID, "name": c.Name, "description": c.Description, "hypothesis": c.Hypothesis,
		"passCriteria": cmp.Or(c.PassCriteria, "ALL_PASS"), "graph": s.spelt(graph), "state": state,
		"createSource": "Api", "createdAt": c.created.UTC().Format(layout),
	}
	for _, key := range []string{"description", "hypothesis"} {
		if document[key] == "" && s.options.EmptyTextsOmitted {
			delete(document, key)
		}
	}
	return s.spelt(document)
}

func (s *Server) nodeDocument(n Node) sim.Object {
	switch n.Type {
	case "Delay":
		return sim.Object{"delay": n.Delay}
	case "InfraAttack":
		return s.attackDocument(n)
	case "SynchronousStatusCheck":
		evaluation := *n.Evaluation
		return sim.Object{"endpointConfiguration": n.Endpoint, "evaluationConfiguration": sim.Object{
			"okStatusCodes": evaluation.OkStatusCodes, "okLatencyMaxMs": evaluation.OkLatencyMaxMs,
			"responseBodyEvaluation": sim.Object{
				"op": cmp.Or(evaluation.Body.Op, "AND"), "predicates": append([]any{}, evaluation.Body.Predicates...),
			},
		}}
	default:
		return sim.Object{}
	}
}

func (s *Server) attackDocument(n Node) sim.Object {
	kind := n.Command[0]
	arguments := sim.Object{"type": kind, "providers": []string{}, "cliArgs": reordered(n.Command)}
	if i := slices.Index(n.Command, "-l"); i >= 0 && i+1 < len(n.Command) {
		arguments["length"], _ = strconv.Atoi(n.Command[i+1])
	}
	arguments = s.spelt(arguments)

	strategy, sampling := sim.Object{"type": "RandomPercent", "percentage": n.Percentage}, sim.Object{"type": "Even", "percent": n.Percentage}
	if n.Count > 0 {
		strategy, sampling = sim.Object{"type": "RandomCount", "count": n.Count}, sim.Object{"type": "Exact", "count": n.Count}
	}
	if s.options.ShareOnlyInSampling {
		strategy = sim.Object{"type": strategy["type"]}
	}
	selector, targeting := sim.Object{}, sim.Object{"type": n.TargetType, "isAll": len(n.Tags)+len(n.HostIDs) == 0}
	if strategy["attrs"] = selector; s.options.TagsBesideAttrs {
		selector = strategy
		delete(strategy, "attrs")
	}
	if len(n.Tags) > 0 {
		selector[tagsKey(n.TargetType)], targeting[tagsKey(n.TargetType)] = n.Tags, n.Tags
	}
	if len(n.HostIDs) > 0 {
		strategy["hostIds"], targeting["ids"] = n.HostIDs, n.HostIDs
	}
	return s.spelt(sim.Object{
		"impactDefinition": s.spelt(sim.Object{"infraCommandType": kind, "infraCommandArgs": arguments}),
		"targetDefinition": s.spelt(sim.Object{"targetType": n.TargetType, "strategyType": "Random", "strategy": s.spelt(strategy)}),
		// The outer keys of this one are in camelCase in every recording.
		"attackConfiguration": sim.Object{
			"command":  sim.Object{"infraCommandType": kind, "infraCommandArgs": arguments},
			"targets":  []sim.Object{{"targetingStrategy": targeting}},
			"sampling": sampling,
		},
	})
}

var flagForm = regexp.MustCompile(`^--?[A-Za-z]`)

// reordered reverses the flags of a command line: Gremlin rebuilds it, in an order of its own.
func reordered(command []string) []string {
	words, end := []string{command[0]}, len(command)
	for i := end - 1; i > 0; i-- {
		if i == 1 || flagForm.MatchString(command[i]) {
			words, end = append(words, command[i:end]...), i
		}
	}
	return words
}
