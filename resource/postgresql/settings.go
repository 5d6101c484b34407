package postgresql

import (
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// setting is the shape of the Setting that each type's model has.
type setting = struct {
	Name  *string `json:",omitzero"`
	Value *string `json:",omitzero"`
}

// Setting is a parameter that each session of a role, or in a database, starts with.
type Setting interface{ ~setting }

// SettingsOf reads the server's form, in which each is "name=value". The result is never nil.
func SettingsOf[S Setting](stored []string) []S {
	settings := []S{}
	for _, text := range stored {
		name, value, _ := strings.Cut(text, "=")
		settings = append(settings, S(setting{&name, &value}))
	}
	return settings
}

// CheckSettings reports what the schema cannot.
func CheckSettings[S Setting](problems *sdk.Problems, settings []S) {
	seen := map[string]bool{}
	for i, s := range settings {
		path, name := jsonvalue.Index("Settings", i), strings.ToLower(*setting(s).Name)
		if seen[name] {
			problems.Add(path+".Name", "is given twice: keep one")
		}
		if seen[name] = true; strings.ContainsRune(*setting(s).Value, 0) {
			problems.Add(path+".Value", "holds a NUL character, which PostgreSQL cannot store: remove it")
		}
	}
}

// WithRolesIn adds to names the role that a setting has sessions switch to.
func WithRolesIn[S Setting](names db.Names, settings []S) db.Names {
	for i, s := range settings {
		if name := strings.ToLower(sdk.Value(setting(s).Name)); name == "role" || name == "session_authorization" {
			names[jsonvalue.Index("Settings", i)+".Value"] = setting(s).Value
		}
	}
	return names
}

// SettingStatements returns what gives an object, such as `ROLE "app"`, the wanted settings and no
// others. Nil leaves them alone.
func SettingStatements[S Setting](object string, stored []string, wanted []S) (statements []string) {
	if wanted == nil {
		return nil
	}
	alter := func(verb, name string) string { return "ALTER " + object + " " + verb + " " + Ident(name) }
	for _, live := range SettingsOf[setting](stored) {
		if !slices.ContainsFunc(wanted, func(s S) bool { return strings.EqualFold(*setting(s).Name, *live.Name) }) {
			statements = append(statements, alter("RESET", *live.Name))
		}
	}
	for _, s := range wanted {
		if name, value := *setting(s).Name, *setting(s).Value; !slices.Contains(stored, name+"="+value) {
			statements = append(statements, alter("SET", name)+" = "+valueOf(name, value))
		}
	}
	return statements
}

// valueOf gives a list of names its items one by one. The server would take 'a, b' for a single name.
func valueOf(name, value string) string {
	items := []string{value}
	if slices.Contains([]string{"search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries"}, strings.ToLower(name)) {
		items = SplitNames(value, ',')
	}
	for i, item := range items {
		items[i] = Literal(item)
	}
	return strings.Join(items, ", ")
}

// CheckSpelling refuses a setting that the server has stored otherwise than it was written. Called in
// the transaction that set it, it keeps the change from taking effect.
func CheckSpelling[S Setting](stored []string, wanted []S) error {
	var problems sdk.Problems
	for i, s := range wanted {
		path, name, value := jsonvalue.Index("Settings", i), *setting(s).Name, *setting(s).Value
		for _, live := range SettingsOf[setting](stored) {
			switch {
			case !strings.EqualFold(*live.Name, name):
			case *live.Name != name:
				problems.Add(path+".Name", "%q would read back as %s: write that", name, *live.Name)
			case *live.Value != value:
				problems.Add(path+".Value", "%q would read back as %s: write that", value, *live.Value)
			}
		}
	}
	return problems.Err(fault.InvalidRequest)
}
