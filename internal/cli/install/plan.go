// Package install puts a catalogue's types into an account, with nothing but the AWS SDK: it stores the
// configuration, uploads the packages and deploys the template that deploy/registry.yml is a copy of.
package install

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/registrar"
)

// secretLimit is the most that Secrets Manager stores.
const secretLimit = 65536

// Options are the command's flags and files.
type Options struct {
	Catalog engine.Catalog
	AWS     aws.Config
	Config  json.RawMessage
	// Function is bootstrap.zip.
	Function                     []byte
	Org, Services, Stack, Bucket string
	Parameters                   map[string]string
	// UploadOnly prepares for StackSets. This account's stack and quota then have no say.
	UploadOnly bool
	Progress   func(line string)
}

// Plan is an installation that has passed every check and changed nothing yet.
type Plan struct {
	Options
	// Types are the names to register.
	Types []string

	names    []project.Name
	sections map[string]any
	services []string
	template []byte
	stacks   *cloudformation.Client
	// previous holds the stack's parameters, and is nil if there is no stack.
	previous map[string]string
}

// Prepare checks all that can be checked beforehand.
func Prepare(ctx context.Context, options Options) (p *Plan, err error) {
	p = &Plan{Options: options, stacks: cloudformation.NewFromConfig(options.AWS)}
	if err := p.checkFiles(); err != nil {
		return nil, err
	}
	if !p.UploadOnly {
		if p.previous, err = p.installed(ctx); err != nil {
			return nil, err
		}
	}
	p.Org = cmp.Or(p.Org, p.previous["Org"], p.names[0].Org)
	if err := cmp.Or(p.checkParameters(), p.choose()); err != nil {
		return nil, err
	}
	quota, err := strconv.Atoi(cmp.Or(p.parameter("TypeQuota"), strconv.Itoa(project.TypeQuota)))
	if err != nil {
		return nil, fmt.Errorf("TypeQuota must be a whole number: %w", err)
	}
	var registered []string
	if !p.UploadOnly {
		if registered, err = registrar.New(p.AWS).Registered(ctx); err != nil {
			return nil, err
		}
	}
	return p, registrar.CheckQuota(p.Types, registered, quota)
}

func (p *Plan) checkFiles() (err error) {
	if p.sections, _, err = registrar.Check(p.Catalog, p.Config); err != nil {
		return err
	}
	if len(p.Config) > secretLimit {
		return fmt.Errorf("the configuration takes %d bytes, and a secret holds %d: put the certificates in secrets of their own, and refer to them", len(p.Config), secretLimit)
	}
	archive, err := zip.NewReader(bytes.NewReader(p.Function), int64(len(p.Function)))
	if err == nil {
		_, err = fs.Stat(archive, "bootstrap")
	}
	if err != nil {
		return fmt.Errorf("the function's code must be the bootstrap.zip of a release or of `make package`: %w", err)
	}
	for _, t := range p.Catalog {
		name, err := project.ParseName(t.Name())
		if err != nil {
			return err
		}
		p.names = append(p.names, name)
	}
	p.template, err = project.Registry(p.names)
	return err
}

// parameter returns a value that is given now, or was given before.
func (p *Plan) parameter(name string) string {
	if value, given := p.Parameters[name]; given {
		return value
	}
	return p.previous[name]
}

func (p *Plan) checkParameters() error {
	parsed, err := template.Parse("deploy/registry.yml", p.template, nil)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		switch {
		case !parsed.Takes(name):
			return fmt.Errorf("deploy/registry.yml has no parameter %q", name)
		case name == "Org", name == "Services":
			return fmt.Errorf("give %s as --%s", name, strings.ToLower(name))
		case slices.Contains([]string{"Packages", "ConfigArn", "ConfigVersion", "CodeBucket", "CodeKey"}, name):
			return fmt.Errorf("this command sets %s by itself: leave it out, or deploy deploy/registry.yml with the AWS CLI", name)
		}
	}
	if (p.parameter("SubnetIds") == "") != (p.parameter("SecurityGroupIds") == "") {
		return errors.New("a relay needs both SubnetIds and SecurityGroupIds")
	}
	// Binding holds each value against its parameter's pattern.
	_, err = parsed.Bind(template.Inputs{Parameters: p.Parameters, Partial: true})
	return err
}

// choose keeps the services that are installed, unless told otherwise, since stacks may use their types.
func (p *Plan) choose() (err error) {
	list := p.Services
	if list == "" {
		list = strings.Join(slices.Concat(slices.Collect(maps.Keys(p.sections)), p.installedServices()), ",")
	}
	if p.services, err = project.ChooseServices(p.names, list); err != nil {
		return err
	} else if len(p.services) == 0 {
		return errors.New("--services names no service")
	}
	for _, name := range p.names {
		if name, err = name.Under(p.Org); err != nil {
			return fmt.Errorf("--org: %w", err)
		} else if slices.Contains(p.services, name.Service) {
			p.Types = append(p.Types, name.String())
		}
	}
	return nil
}

func (p *Plan) installedServices() []string {
	if p.previous == nil {
		return nil
	}
	// The first release's template had no such parameter.
	return split(cmp.Or(p.previous["Services"], strings.Join(project.DefaultServices(p.names), ",")))
}

// Question asks for consent to the plan.
func (p *Plan) Question() string {
	what := fmt.Sprintf("the %d types of %s in %s", len(p.Types), strings.Join(p.services, ", "), p.AWS.Region)
	dropped := slices.DeleteFunc(p.installedServices(), func(service string) bool {
		return slices.Contains(p.services, service) && p.Org == p.previous["Org"]
	})
	switch {
	case p.UploadOnly:
		return "Store the configuration, and upload " + what + "?"
	case len(dropped) > 0:
		return fmt.Sprintf("Install %s, and deregister %s's types of %s, whose resources then cannot be updated or deleted?", what, p.previous["Org"], strings.Join(dropped, ", "))
	default:
		return fmt.Sprintf("Install %s, as the stack %s?", what, p.Stack)
	}
}

func split(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
