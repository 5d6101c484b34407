package scenario

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/resource/gremlin"
	"github.com/outboard-cfn/outboard/sdk"
)

// defaults holds, by step, the arguments that Gremlin added to what was sent, such as "-c 1".
//
// Read has no template to compare with, so it cannot tell these from arguments that were declared or
// added by hand. They are therefore noted in the description, and Read leaves out exactly those.
type defaults map[int][]string

// The note is stored with users' scenarios, so a new format needs a new version.
const defaultsNote = " [outboard_defaults_v1 "

var noteForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(regexp.QuoteMeta(defaultsNote) + `(\{.*\})\]`) })

func spell(flag, value string) string { return strings.TrimSuffix(flag+" "+value, " ") }

// cutDefaults returns a description without its note, and what that says. A damaged note stays, as drift.
func cutDefaults(description string) (_ string, added defaults) {
	match := noteForm().FindStringSubmatch(description)
	if match == nil || json.Unmarshal([]byte(match[1]), &added) != nil {
		return description, nil
	}
	return strings.Replace(description, match[0], "", 1), added
}

// addedTo returns the arguments that live attacks have besides all that was sent.
func addedTo(sent, live []Step) defaults {
	words := func(a *Attack) (all []string) {
		for _, argument := range a.arguments() {
			all = append(all, spell(*argument.Flag, sdk.Value(argument.Value)))
		}
		return all
	}
	added := defaults{}
	for i := range min(len(sent), len(live)) {
		if sent[i].Attack == nil || live[i].Attack == nil {
			continue
		}
		declared, found := words(sent[i].Attack), words(live[i].Attack)
		extra := slices.DeleteFunc(slices.Clone(found), func(word string) bool { return slices.Contains(declared, word) })
		if len(extra) > 0 && len(found)-len(extra) == len(declared) {
			added[i] = extra
		}
	}
	return added
}

// progress is what one call of a Create or Update tells the next.
type progress struct {
	// Sent is set once Gremlin has taken the steps. What they have gained since is its own doing.
	Sent bool `json:"sent,omitzero"`
}

// put is the usual Update at first. If the read-back then finds defaults, the next call notes them.
func put(ctx context.Context, client *gremlin.Client, change *sdk.Change[Model]) error {
	var p progress
	if err := change.Resume(&p); err != nil {
		return err
	}
	live, err := change.Live(ctx)
	if err != nil {
		return err
	}
	resource := scenarios
	if added := addedTo(change.Desired.Steps, decodeWithout(live.Document.(object), nil).Steps); p.Sent && len(added) > 0 {
		note, _ := json.Marshal(added) // lists of text
		resource.ToWire = func(m *Model) object {
			document := encode(m)
			document["description"] = document.text("description") + defaultsNote + string(note) + "]"
			return document
		}
	}
	err = resource.Update(ctx, client.Client, change)
	p.Sent = p.Sent || err == nil
	return err
}
