package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Verify returns all that is wrong with a type's definition, each with what to change.
func Verify(t *Type) error { return t.verified() }

type verifier struct {
	Definition
	schema   *schema.Schema
	problems []string
}

func (v *verifier) refuse(wrong bool, format string, args ...any) {
	if wrong {
		v.problems = append(v.problems, fmt.Sprintf(format, args...))
	}
}

func (t *Type) verify() error {
	v := &verifier{Definition: t.definition}
	var err error
	if v.schema, err = t.schema(); err != nil {
		return fault.New(fault.InternalFailure, "a type is defined wrongly: %w", err)
	}
	if strings.Count(t.Name(), "::") != 2 {
		return fault.New(fault.InternalFailure, "a type is defined wrongly: its typeName is %q; write Org::Service::Resource", t.Name())
	}
	v.service(t.Service())
	v.model()
	v.key()
	v.marks()
	v.handlers()
	if len(v.problems) > 0 {
		return fault.New(fault.InternalFailure, "%s is defined wrongly: %w", t.Name(), errors.New(strings.Join(v.problems, " | ")))
	}
	return nil
}

func (v *verifier) service(name string) {
	v.refuse(v.Service.Name != name, "its Service is named %q; make that and the middle of typeName the same", v.Service.Name)
	v.refuse(v.Service.Open == nil, "its Service has no Open; give it a function that returns the client")
	v.refuse(v.schema.Config.Child(name) == nil || v.Service.Configuration != nil && !schema.HasSection(v.Schema, name, v.Service.Configuration),
		"schema.json lacks the Service's present configuration; run `make generate`")
}

// model catches a stale model.go, which would drop a property in silence.
func (v *verifier) model() {
	v.refuse(!slices.Contains(v.schema.ReadOnly, IDProperty), "the schema needs a string property %s, listed in readOnlyProperties and primaryIdentifier", IDProperty)
	for _, path := range missingFields(v.schema.Root, v.Model, "") {
		v.refuse(path != IDProperty, "the model has no field %s; run `make generate`", path)
	}
}

func missingFields(node *schema.Node, model reflect.Type, path string) (missing []string) {
	switch model.Kind() {
	case reflect.Pointer:
		return missingFields(node, model.Elem(), path)
	case reflect.Slice:
		if node.Items != nil {
			return missingFields(node.Items, model.Elem(), path)
		}
	case reflect.Struct:
		for _, name := range node.Names() {
			if field, found := model.FieldByName(name); found {
				missing = append(missing, missingFields(node.Child(name), field.Type, jsonvalue.Join(path, name))...)
			} else {
				missing = append(missing, jsonvalue.Join(path, name))
			}
		}
	}
	return missing
}

func (v *verifier) key() {
	identity, chosen := v.Identity, 0
	v.refuse(len(identity.Key) == 0, "Identity.Key is empty; name the properties that the Id is made of")
	for _, name := range identity.Key {
		node := v.schema.Root.Properties[name]
		switch {
		case name == IDProperty:
			v.refuse(true, "Identity.Key names Id, which is made from the key; give the vendor's id a read-only property of its own")
		case node == nil:
			v.refuse(true, "Identity.Key names %s, which is not a property%s", name, schema.Suggest(name, v.schema.Root.Names()))
		case node.Type() != "string" && node.Type() != "integer":
			v.refuse(true, "Identity.Key names %s; give it the type string or integer", name)
		case node.Secret() || v.schema.WriteOnly.Cover(name):
			v.refuse(true, "Identity.Key names %s, which is secret or write-only, and everyone sees the Id; choose another property", name)
		case slices.Contains(v.schema.ReadOnly, name):
			chosen++
		default:
			v.refuse(!slices.Contains(v.schema.CreateOnly, name), "Identity.Key names %s; list it in createOnlyProperties, since an Id never changes", name)
		}
	}
	for _, name := range identity.Key[len(identity.Key)-identity.Added:] {
		node := v.schema.Root.Properties[name]
		v.refuse(node != nil && (node.Default != nil || slices.Contains(v.schema.Root.Required, name)), "Identity.AddedKey names %s; make it optional, with no default", name)
	}
	switch identity.Kind {
	case Named, Upsert:
		v.refuse(chosen > 0, "Identity.Key has a read-only part, so the vendor chooses the id; set Identity.Kind to Stamped or UniqueName")
	case Stamped, UniqueName:
		v.refuse(chosen == 0, "Identity.Kind says that the vendor chooses the id; add that id to Identity.Key and to readOnlyProperties")
	default:
		v.refuse(true, "Identity.Kind is not set; choose Named, Stamped, UniqueName or Upsert")
	}
}

// marks checks the ways in which an object is found again.
func (v *verifier) marks() {
	identity := v.Identity
	isText := func(name string) bool {
		node := v.schema.Root.Properties[name]
		return node != nil && node.Type() == "string" && !slices.Contains(v.schema.ReadOnly, name) && !v.schema.WriteOnly.Cover(name)
	}
	if in := identity.StampIn; in != "" {
		v.refuse(!isText(in) || slices.Contains(identity.Key, in), "Identity.StampIn names %s; choose a string property that can be written and read, and is not in the key", in)
		v.refuse(isText(in) && v.schema.Root.Properties[in].Default == nil && !slices.Contains(v.schema.Root.Required, in),
			`removing %s from a template would remove the stamp with it; give it "default": ""`, in)
		v.refuse(in == identity.Name && identity.Kind == UniqueName, "a stamp in %s would keep the vendor from refusing a name that is taken; remove Identity.StampIn", in)
		v.refuse(identity.OwnStamp, "Identity has both StampIn and OwnStamp; keep one")
	}
	v.refuse(identity.Kind == Stamped && !identity.hasStamps() && !identity.usesDrafts(),
		"nothing would find the object again after a lost reply; set Identity.StampIn to a text property such as Description, or else Identity.Name")
	v.refuse(v.CanStamp != nil && (identity.Kind != Named || !identity.hasStamps()), "CanStamp is for the kind Named with StampIn or OwnStamp; remove it")

	name := identity.Name
	if name != "" || identity.Kind == UniqueName {
		v.refuse(!isText(name), "Identity.Name is %q; set it to the string property that holds the object's name", name)
	}
	if identity.Kind != UniqueName && !identity.usesDrafts() || !isText(name) {
		return
	}
	v.refuse(!slices.Contains(v.schema.Root.Required, name), "Identity.Name names %s; list it in required", name)
	if identity.usesDrafts() {
		v.refuse(slices.Contains(v.schema.CreateOnly, name), "%s is create-only, so the object cannot begin under a temporary name; set Identity.StampIn", name)
		draft := identity.draftName(nil, stampOf("", ""))
		_, problems := v.schema.Root.Decode(properties{name: draft})
		v.refuse(identity.DraftName == nil && slices.ContainsFunc(problems, func(p schema.Problem) bool { return p.Path == name }),
			"a temporary name such as %s is no valid %s; set Identity.DraftName or Identity.StampIn", draft, name)
	}
}

func (v *verifier) handlers() {
	upsert := v.Identity.Kind == Upsert
	v.refuse(v.Create == nil && !upsert, "it has no Create")
	v.refuse(v.Read == nil, "it has no Read")
	v.refuse(v.Update == nil && (upsert || len(v.schema.Updatable()) > 0), "it has no Update; write one, or list every property in createOnlyProperties")
	v.refuse(v.Delete == nil, "it has no Delete")
	v.refuse(v.List == nil, "it has no List")
	v.refuse(v.Restamp == nil && v.Identity.OwnStamp && v.Identity.Kind != Stamped && v.Identity.Kind != UniqueName,
		"another stack can make an object of the same name, so with OwnStamp it needs Restamp")
	for _, need := range v.Needs {
		v.refuse(v.schema.Root.Properties[need.Property] == nil, "Needs names %s, which is not a property", need.Property)
	}
	if node := v.schema.Root.Properties[v.Consent]; v.Consent != "" {
		v.refuse(node == nil || node.Type() != "boolean" || !v.schema.WriteOnly.Cover(v.Consent), "Consent is %q; set it to a write-only boolean property", v.Consent)
	}
}
