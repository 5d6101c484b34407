package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Splice copies the service's configuration.json into a type's schema, as its typeConfiguration.
// The rest of the file stays as it was written.
func (c Checkout) Splice(source Type) error {
	path := c.Path(source.Name.ServiceFolder(), "configuration.json")
	section, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s needs its service's configuration schema: %w", source.Name, err)
	}
	if err := json.Unmarshal(section, new(map[string]any)); err != nil {
		return located(path, section, err)
	}
	if bytes.Contains(section, []byte(`"$ref"`)) {
		return fmt.Errorf("%s: write nested objects in place, since a $ref would lead nowhere once this is copied into a schema", path)
	}
	indented := strings.ReplaceAll(strings.TrimSpace(strings.ReplaceAll(string(section), "\r\n", "\n")), "\n", "\n      ")
	value := fmt.Sprintf(`{
    "properties": {
      %[1]q: %[2]s
    },
    "additionalProperties": false,
    "required": [%[1]q]
  }`, source.Name.Service, indented)

	schema, err := os.ReadFile(filepath.Join(source.Dir, "schema.json"))
	if err != nil {
		return err
	}
	if schema, err = withMember(schema, "typeConfiguration", value); err != nil {
		return err
	}
	return Files{"schema.json": schema}.Write(source.Dir)
}

// withMember replaces a top-level member of a JSON object that has some, or adds it at the end.
func withMember(document []byte, name, value string) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var end int64
	for decoder.More() {
		var old json.RawMessage
		key, err := decoder.Token()
		if err = cmp.Or(err, decoder.Decode(&old)); err != nil {
			return nil, err
		}
		if end = decoder.InputOffset(); key == name {
			return slices.Concat(document[:int(end)-len(old)], []byte(value), document[end:]), nil
		}
	}
	return slices.Concat(document[:end], fmt.Appendf(nil, ",\n  %q: %s", name, value), document[end:]), nil
}
