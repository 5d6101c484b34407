package typetest

import (
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// largestContext is what we call a small callback context, in bytes.
const largestContext = 4096

// breaches lists the ways in which one event breaks the handler contract or our own rules.
func (s Subject) breaches(action engine.Action, event engine.Event, secrets []string) []string {
	var found []string
	note := func(broken bool, rule string) {
		if broken {
			found = append(found, rule)
		}
	}
	model, running := event.ResourceModel, event.OperationStatus == engine.InProgress
	context := jsonvalue.Text(event.CallbackContext)

	note(leaks(event.Message+context+engine.IDOf(model), secrets), "a secret shows")
	note(len(context) > largestContext, "the callback context is large")
	note(running != (event.CallbackDelaySeconds > 0), "a delay belongs to IN_PROGRESS, and only to it")
	note((event.OperationStatus == engine.Failed) != (event.HandlerErrorCode != ""), "a code belongs to FAILED, and only to it")
	note(event.OperationStatus != engine.Success && event.Message == "", "the message is missing")
	if running {
		note(action == engine.Read || action == engine.List, "this action has no callbacks")
		note(engine.IDOf(model) == "", "the Id is missing")
		return found
	}

	note(model != nil && jsonvalue.Text(s.Type.Schema().WriteOnly.Omit(model)) != jsonvalue.Text(model), "a write-only value shows")
	if event.OperationStatus == engine.Success {
		returnsModel := action != engine.Delete && action != engine.List
		note(returnsModel != (engine.IDOf(model) != ""), "Create, Read and Update return a model with its Id, and the others none")
		note((action == engine.List) != (event.ResourceModels != nil), "a list of models belongs to List, and only to it")
		typed, problems := s.Type.Schema().Root.Decode(model)
		for _, problem := range problems {
			note(!problem.Missing, "the model breaks the schema at "+problem.String())
		}
		note(model != nil && len(problems) == 0 && jsonvalue.Text(typed) != jsonvalue.Text(model), "the model lacks the schema's types")
	}
	return found
}
