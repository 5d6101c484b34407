package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// templateOf retains every object, since whoever imports one did not make it. An object that no
// valid resource describes is commented out, so that the rest can be imported.
func templateOf(t *engine.Type, objects []*stack.Listed) string {
	var text strings.Builder
	text.WriteString("Resources:\n")
	taken := map[string]bool{}
	for _, object := range objects {
		base := logicalID(t, object.Properties)
		name := base
		for n := 2; taken[name]; n++ {
			name = fmt.Sprint(base, n)
		}
		taken[name] = true

		var entry strings.Builder
		indent := "  "
		for _, problem := range object.Problems {
			indent = "  # "
			fmt.Fprintf(&entry, "# To complete: %s\n", problem)
		}
		if t.VendorChoosesID() {
			fmt.Fprintf(&entry, "# Import as %s=%s\n", name, object.ID)
		}
		fmt.Fprintf(&entry, "%s:\n  Type: %s\n  DeletionPolicy: Retain\n  UpdateReplacePolicy: Retain\n  Properties:", name, object.Type)
		writeYAML(&entry, object.Properties, "    ")
		for line := range strings.Lines(entry.String()) {
			text.WriteString(indent + line)
		}
	}
	return text.String()
}

// logicalID names a resource after its required text properties, as in UserMainApp.
func logicalID(t *engine.Type, properties map[string]any) string {
	const longest = 200
	apart := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := []string{t.Resource()}
	for _, property := range t.Schema().Root.Required {
		if value, isText := properties[property].(string); isText && t.Schema().Root.Child(property).Enum == nil {
			for word := range strings.FieldsFuncSeq(value, apart) {
				words = append(words, strings.ToUpper(word[:1])+word[1:])
			}
		}
	}
	name := strings.Join(words, "")
	return name[:min(len(name), longest)]
}

// writeYAML continues a line that ends in ":" or "-".
func writeYAML(text *strings.Builder, value any, indent string) {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	switch scalar, isText := value.(string); {
	case isText:
		text.WriteString(" " + document.Quote(scalar) + "\n")
	case len(object) == 0 && len(list) == 0:
		text.WriteString(" " + jsonvalue.Text(value) + "\n")
	default:
		lead := "\n" + indent
		if strings.HasSuffix(text.String(), "-") {
			lead = " "
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			text.WriteString(lead + document.Quote(key) + ":")
			writeYAML(text, object[key], indent+"  ")
			lead = indent
		}
		for _, item := range list {
			text.WriteString(lead + "-")
			writeYAML(text, item, indent+"  ")
			lead = indent
		}
	}
}
