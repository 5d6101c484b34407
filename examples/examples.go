// Package examples holds the example templates, so that an installed outboard can print them.
package examples

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
)

//go:embed *.yml *.jsonc
var files embed.FS

// Names lists the examples: their file names without the extension.
func Names() []string {
	entries, _ := files.ReadDir(".") // The root of an embedded file system always exists.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), path.Ext(entry.Name()))
	}
	slices.Sort(names)
	return names
}

// Read returns an example. The name may have its extension.
func Read(name string) ([]byte, error) {
	for _, extension := range []string{"", ".yml", ".jsonc"} {
		if text, err := files.ReadFile(name + extension); err == nil {
			return text, nil
		}
	}
	return nil, fmt.Errorf("no example is named %q; there are %s", name, strings.Join(Names(), ", "))
}

// Describe returns what an example shows: a template's Description, or a configuration's first comment.
func Describe(name string) string {
	text, _ := Read(name)
	for line := range strings.Lines(string(text)) {
		for _, prefix := range []string{"Description:", "//"} {
			if description, ok := strings.CutPrefix(line, prefix); ok {
				return strings.TrimSpace(description)
			}
		}
	}
	return ""
}
