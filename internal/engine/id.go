package engine

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// IDProperty is every type's primary identifier.
const IDProperty = "Id"

// idVersion is part of every Id. Stacks keep their Ids for years, so a new format needs a new
// version, and parseID must go on reading this one.
const idVersion = "v1"

// IDForm shows how the type's Ids are put together, such as "mysql-user:v1:<Server>:<Name>:<Host>".
func (t *Type) IDForm() string {
	form := t.idPrefix() + "<" + strings.Join(t.Key()[:t.shortID()], ">:<") + ">"
	if t.identity.Added > 0 {
		form += "[:<" + strings.Join(t.Key()[t.shortID():], ">:<") + ">]"
	}
	return form
}

// shortID is the number of parts that every Id has.
func (t *Type) shortID() int { return len(t.Key()) - t.identity.Added }

// VendorChoosesID reports whether the Id cannot be known before the object exists.
func (t *Type) VendorChoosesID() bool {
	return t.identity.Kind == Stamped || t.identity.Kind == UniqueName
}

// Owns reports whether id is one that this type could have issued.
func (t *Type) Owns(id string) bool {
	_, err := t.parseID(id)
	return err == nil
}

// Identify returns the Id that Create would give these properties, without calling the vendor.
// It is "" where the vendor chooses the id.
func (t *Type) Identify(env Env, config json.RawMessage, declared map[string]any) (id string, err error) {
	decoded, problems := t.Check(declared)
	if err := problems.Err(fault.InvalidRequest); err != nil {
		return "", err
	}
	err = t.withClient(env.Complete(), config, func(client any) error {
		complete, err := t.complete(client, t.Schema().WithDefaults(decoded, nil))
		id = t.formatID(complete)
		return err
	})
	return id, err
}

func (t *Type) idPrefix() string {
	return strings.ToLower(t.Service()+"-"+t.Resource()) + ":" + idVersion + ":"
}

// formatID returns "" while a part that the vendor chooses is missing.
func (t *Type) formatID(m properties) string {
	parts := make([]string, len(t.Key()))
	for i, name := range t.Key() {
		var part string
		if m[name] != nil {
			part = fmt.Sprint(m[name]) // text, or a json.Number
		}
		if part == "" && slices.Contains(t.Schema().ReadOnly, name) {
			return ""
		}
		parts[i] = escapePart(part)
	}
	if strings.Join(parts[t.shortID():], "") == "" {
		parts = parts[:t.shortID()]
	}
	return t.idPrefix() + strings.Join(parts, ":")
}

// escapePart leaves as much readable as it can. CloudFormation joins compound identifiers with "|".
func escapePart(part string) string {
	var escaped strings.Builder
	for _, r := range part {
		if unicode.IsPrint(r) && !strings.ContainsRune("%:| ", r) {
			escaped.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// parseID returns the key that id stands for. It accepts only the one spelling that formatID gives
// a valid key, so that two Ids never name one object.
func (t *Type) parseID(id string) (properties, error) {
	rest, _ := strings.CutPrefix(id, t.idPrefix())
	parts := strings.Split(rest, ":")
	if id == "" || len(parts) != len(t.Key()) && len(parts) != t.shortID() {
		return nil, t.foreignID(id)
	}
	key := properties{}
	for i, name := range t.Key()[:len(parts)] {
		if part, err := url.PathUnescape(parts[i]); err == nil && part != "" {
			key[name] = part
		}
	}
	key, problems := t.Schema().Root.Decode(key)
	if t.formatID(t.Schema().WithDefaults(key, nil)) != id {
		return nil, t.foreignID(id)
	}
	inKey := func(p schema.Problem) bool { return slices.Contains(t.Key(), p.Property()) }
	if slices.ContainsFunc(problems, inKey) || slices.ContainsFunc(t.validate(key), inKey) {
		return nil, t.foreignID(id)
	}
	return key, nil
}

func (t *Type) foreignID(id string) error {
	return fault.New(fault.NotFound, "%q is not an Id of this type, which look like %s with %%, :, | and spaces percent-escaped",
		id, t.IDForm())
}

// keyOf returns the part of m that its Id is made of.
func (t *Type) keyOf(m properties) properties { return jsonvalue.Only(m, t.Key()...) }
