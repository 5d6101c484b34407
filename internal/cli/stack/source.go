package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/cli/check"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/internal/secretsim"
)

// Source is a template with all that it takes from outside.
type Source struct {
	Template   *template.Template
	Parameters map[string]string
	// Values stand in for what only AWS knows, by the names that template.Value.Needs uses: "Vpc",
	// "Db.Endpoint.Address", "AWS::Region", "import:Name".
	Values map[string]string
}

// deployment is a template set against a stack's state.
type deployment struct {
	*stack
	template *template.Stack
	values   map[string]string
	// resources are Outboard's, in dependency order; the others are skipped.
	resources []*template.Resource
	skipped   []Object
	dependsOn map[string][]string
	// fingerprint is the same for two runs that ask for the same thing.
	fingerprint string
	// seals says that wishes have digests for their secrets. A plan does without, since those are slow
	// and it stores none. groups are the sealer's, once the wishes are committed.
	seals    bool
	groups   []string
	standIns standIns
	// attributes holds, by name, the live model of each resource that others may now refer to.
	attributes sync.Map
}

// wish is a resource as the template wants it, as far as that is known yet.
type wish struct {
	record
	plain   model
	secrets []secret
}

// bind refuses, before anything is touched, whatever can be seen to be wrong without a vendor.
func (s *stack) bind(ctx context.Context, source Source, stores bool) (*deployment, error) {
	d := &deployment{stack: s, values: source.Values, dependsOn: map[string][]string{}}
	inputs := template.Inputs{Parameters: map[string]string{}, Imports: map[string]string{}, Lookup: d.lookup}
	maps.Copy(inputs.Parameters, source.Parameters)
	for name, value := range source.Values {
		if export, isImport := strings.CutPrefix(name, "import:"); isImport {
			inputs.Imports[export] = value
		} else if strings.HasPrefix(name, "AWS::") {
			inputs.Parameters[name] = value
		} else if err := checkStandIn(source.Template, name); err != nil {
			return nil, err
		}
	}
	var err error
	if d.template, err = source.Template.Bind(inputs); err != nil {
		return nil, err
	}
	s.options.Env.Secrets.Add(d.template.Secrets()...)
	if err := d.check(); err != nil {
		return nil, err
	}
	d.sort()
	if err := d.nameStandIns(); err != nil {
		return nil, err
	}
	if err := d.checkValues(); err != nil {
		return nil, err
	}
	wishes, secrets, err := d.wishes()
	if err == nil {
		err = s.sealer.recall(ctx, secrets)
	}
	// An unfinished deployment is known by its fingerprint, and that covers the digests.
	if d.seals = stores || s.state.Journal != nil; err == nil && d.seals && len(secrets) > 0 {
		if d.groups, err = s.sealer.prepare(ctx, secrets); err == nil {
			wishes, _, err = d.wishes()
		}
	}
	d.fingerprint = hash(wishes)
	return d, err
}

func (d *deployment) wishes() (records []record, secrets []secret, _ error) {
	for _, r := range d.resources {
		w, err := d.wish(r)
		if err != nil {
			return nil, nil, err
		}
		records = append(records, w.record)
		was, _ := d.committed(r.Name)
		for _, s := range w.secrets {
			if sealed := at(was.Properties, s.path); isSealed(sealed) && sealed != uncertain {
				s.sealed = sealed.(string)
			}
			secrets = append(secrets, s)
		}
	}
	return records, secrets, nil
}

// checkStandIn refuses a value that nothing would read, lest a default be deployed in its place.
func checkStandIn(t *template.Template, name string) error {
	resource, _, _ := strings.Cut(name, ".")
	var skipped []string
	for _, r := range t.Declared() {
		if r.Type == nil {
			skipped = append(skipped, r.Name)
		}
	}
	switch {
	case slices.Contains(skipped, resource):
		return nil
	case t.Takes(name):
		return fmt.Errorf("%s is a parameter; give it with --parameter, not --value", name)
	default:
		return fmt.Errorf("--value stands in for a resource that is skipped here, and %s is not one%s", resource, schema.Suggest(resource, skipped))
	}
}

func (d *deployment) check() error {
	findings := check.Stack(d.template)
	var faults []error
	for _, finding := range findings {
		if check.Failed([]check.Finding{finding}) {
			faults = append(faults, errors.New(d.options.Env.Secrets.Hide(finding.String())))
		} else {
			d.emit(finding.Resource, Warning, "%s", finding)
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("the template is not valid, so nothing was changed:\n%w", errors.Join(faults...))
	}
	return nil
}

// sort sets Outboard's resources apart, and keeps the order that holds through skipped ones.
func (d *deployment) sort() {
	for _, r := range d.template.Resources() {
		var names []string
		for _, dependency := range d.template.Dependencies(r) {
			if dependency.Type != nil {
				names = append(names, dependency.Name)
			} else {
				names = append(names, d.dependsOn[dependency.Name]...)
			}
		}
		d.dependsOn[r.Name] = slices.Compact(slices.Sorted(slices.Values(names)))
		if r.Type != nil {
			d.resources = append(d.resources, r)
		} else {
			d.skipped = append(d.skipped, Object{Resource: r.Name, Type: r.TypeName})
		}
	}
}

func (d *deployment) follows(r, earlier *template.Resource) bool {
	return slices.Contains(d.dependsOn[r.Name], earlier.Name)
}

func (d *deployment) resource(name string) *template.Resource {
	if i := slices.IndexFunc(d.resources, func(r *template.Resource) bool { return r.Name == name }); i >= 0 {
		return d.resources[i]
	}
	return nil
}

// checkValues names every value that only a flag can give.
func (d *deployment) checkValues() error {
	flags := map[string]bool{}
	for _, r := range d.resources {
		properties, err := d.template.Properties(r)
		if err != nil {
			return err
		}
		for _, value := range properties.Walk() {
			for _, need := range value.Needs {
				if name, _, _ := strings.Cut(need, "."); d.resource(name) == nil {
					flags["--value "+need+"=VALUE"] = true
				}
			}
		}
	}
	if len(flags) == 0 {
		return nil
	}
	return fmt.Errorf("the template takes values from AWS, or from resources that are skipped here. Give them:\n%s",
		strings.Join(slices.Sorted(maps.Keys(flags)), "\n"))
}

// lookup answers Ref and Fn::GetAtt. A list comes joined by commas, as in a parameter.
func (d *deployment) lookup(r *template.Resource, attribute string) (string, bool) {
	if r.Type == nil {
		value, given := d.values[strings.TrimSuffix(r.Name+"."+attribute, ".")]
		if name, standsIn := d.standIns.names[r.Name]; standsIn && !given && (attribute == "" || attribute == "Id") {
			return secretsim.ARN(name), true
		}
		return value, given
	}
	if attribute == "" {
		attribute = engine.IDProperty
	}
	live, _ := d.attributes.Load(r.Name)
	properties, _ := live.(model)
	switch value := jsonvalue.Stringify(properties)[attribute].(type) {
	case string:
		return value, true
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = fmt.Sprint(item)
		}
		return strings.Join(items, ","), true
	default:
		return "", false
	}
}

func (d *deployment) wish(r *template.Resource) (w wish, err error) {
	w.Object, w.DependsOn = Object{Resource: r.Name, Type: r.Type.Name()}, d.dependsOn[r.Name]
	if w.DeletionPolicy, w.UpdateReplacePolicy, err = d.template.Policies(r); err != nil {
		return w, err
	}
	properties, err := d.template.Properties(r)
	if err != nil {
		return w, err
	}
	var noEcho []string
	for path, value := range properties.Walk() {
		if value.Secret {
			noEcho = append(noEcho, path)
		}
	}
	root := r.Type.Schema().Root
	plain, isMap := properties.Plain(schema.Unknown).(model)
	if !isMap {
		return w, fmt.Errorf("%s: Properties must be an object that is known before anything is deployed", r.Name)
	}
	w.plain = typed(root, plain)
	w.Properties = replaceSecrets(root, w.plain, noEcho, func(path string, value any) any {
		if w.secrets = append(w.secrets, secret{resource: r.Name, path: path, plain: fmt.Sprint(value)}); d.seals {
			return d.sealer.digest(value)
		}
		return uncertain
	})
	d.remember(r.Name, w.plain)

	for _, name := range r.Type.Key() {
		if slices.Contains(noEcho, name) {
			return w, fmt.Errorf("%s: %s comes from a NoEcho parameter, but is part of the Id, which is shown and stored; remove NoEcho", r.Name, name)
		}
	}
	if was, deployed := d.committed(r.Name); deployed && was.Type != w.Type {
		return w, fmt.Errorf("%s was deployed as %s, and a resource cannot change its type; give it a new logical id", r.Name, was.Type)
	}
	return w, nil
}

// settled is wish for when all that r depends on exists.
func (d *deployment) settled(r *template.Resource) (wish, error) {
	w, err := d.wish(r)
	if err != nil || schema.Known(w.plain) {
		return w, err
	}
	properties, _ := d.template.Properties(r) // wish has seen it succeed
	for path, value := range properties.Walk() {
		if value.Kind == template.Unknown {
			err = errors.Join(err, fmt.Errorf("%s needs %s, which has no value", path, strings.Join(value.Needs, " and ")))
		}
	}
	return w, err
}

// typed gives each value the schema's type, so that "True" and true compare equal. Unlike Decode it
// keeps what it cannot convert, such as a dynamic reference in the place of a number.
func typed(root *schema.Node, properties model) model {
	decoded, _ := root.Decode(properties)
	converted := map[string]any{}
	root.Rewrite(decoded, func(_ *schema.Node, path string, leaf any) any {
		converted[path] = leaf
		return leaf
	})
	return root.Rewrite(properties, func(_ *schema.Node, path string, leaf any) any {
		if value := converted[path]; value != nil {
			return value
		}
		return leaf
	})
}

// outputs returns the template's outputs. One that needs a missing value is left out with a warning.
func (d *deployment) outputs() (map[string]any, error) {
	outputs, err := d.template.Outputs()
	if err != nil {
		return nil, fmt.Errorf("the resources are deployed, but the outputs are faulty:\n%w", err)
	}
	values := map[string]any{}
	for _, output := range outputs {
		value := output.Value.Plain(schema.Unknown)
		for _, part := range output.Value.Walk() {
			if part.Secret {
				value = redact.Mask
			}
		}
		if schema.Known(value) {
			values[output.Name] = value
		} else {
			d.emit("", Warning, "the output %s is left out: it needs %s", output.Name, strings.Join(output.Value.Needs, " and "))
		}
	}
	return values, nil
}
