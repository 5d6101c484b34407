package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

type configureReport struct {
	Version  int              `json:"version"`
	Region   string           `json:"region,omitempty"`
	Warnings []string         `json:"warnings"`
	Types    []configuredType `json:"types"`
}

type configuredType struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`

	service string
}

// What became of a type's configuration.
const (
	typeChecked       = "checked"
	typeConfigured    = "configured"
	typeNotRegistered = "not registered"
	typeFailed        = "failed"
)

func (a *app) configureCommand() *cobra.Command {
	var (
		org, region string
		dryRun      bool
	)
	command := &cobra.Command{
		Use:   "configure",
		Short: "Check a configuration file, and set it on the types registered in your account",
		Long: `Configure checks the whole file first. It then replaces the Type Configuration of each registered
type with its own service's section, in one account and Region. Types without a section are left alone.

Dynamic references are stored as written. A secret written out draws a warning, because whoever may
describe the type can read it.`,
		Example: `  outboard configure --config outboard.json --dry-run
  outboard configure --config outboard.json --org MyOrg --region eu-west-1 --yes`,
		Args: arguments(),
		RunE: func(command *cobra.Command, _ []string) error {
			raw, err := a.readConfig()
			if err != nil {
				return err
			}
			sections, warnings, err := checkSections(a.Catalog, raw)
			if err != nil {
				return err
			}
			report := configureReport{Version: 1, Warnings: append([]string{}, warnings...)}
			for _, warning := range warnings {
				a.err.Printf("%s %s\n", yellow("Warning:"), warning)
			}
			for _, t := range a.Catalog {
				name := t.Name()
				if org != "" {
					name = org + "::" + t.Service() + "::" + t.Resource()
				}
				if sections[t.Service()] != nil {
					report.Types = append(report.Types, configuredType{Name: name, Status: typeChecked, service: t.Service()})
				}
			}
			if !dryRun {
				if err := a.configure(command.Context(), region, sections, &report); err != nil {
					return err
				}
			}
			if err := a.report(report, func() { a.printConfigured(report) }); err != nil || dryRun {
				return err
			}
			return report.outcome()
		},
	}
	a.configFlag(command)
	command.Flags().StringVar(&org, "org", "", "the first `part` of the registered names, if it is not Outboard")
	command.Flags().StringVar(&region, "region", "", "the AWS `Region` (default: that of the environment or profile)")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only check the file; needs no account")
	a.yesFlag(command)
	a.outputFlag(command)
	return command
}

// configure sets each type's configuration and notes the outcomes in the report. Its error means
// that nothing was tried.
func (a *app) configure(ctx context.Context, region string, sections map[string]any, report *configureReport) error {
	config, err := a.Env.Complete().AWS(ctx)
	if err != nil {
		return err
	}
	if region != "" {
		config.Region = region
	}
	if report.Region = config.Region; report.Region == "" {
		return errors.New("no AWS Region is set: pass --region, or set AWS_REGION")
	}
	if err := a.confirm(ctx, fmt.Sprintf("Replace the configuration of %s in %s?", strings.Join(report.services(), ", "), report.Region)); err != nil {
		return err
	}
	client := cloudformation.NewFromConfig(config)
	for i := range report.Types {
		t := &report.Types[i]
		document := map[string]any{t.service: sections[t.service]}
		_, err := client.SetTypeConfiguration(ctx, &cloudformation.SetTypeConfigurationInput{
			Type: types.ThirdPartyTypeResource, TypeName: &t.Name,
			Configuration: new(jsonvalue.Text(document)), ConfigurationAlias: new("default"),
		})
		switch {
		case err == nil:
			t.Status = typeConfigured
		case awsapi.Is(err, "TypeNotFoundException"):
			t.Status = typeNotRegistered
		default:
			// AWS's refusals can quote the document.
			t.Status, t.Error = typeFailed, literalSecrets(a.Catalog.Find(t.Name), document).Hide(awsapi.Fault(err).Error())
		}
	}
	return nil
}

func (a *app) printConfigured(report configureReport) {
	for _, t := range report.Types {
		switch t.Status {
		case typeFailed:
			a.out.Printf("%-14s  %s: %s\n", red(t.Status), t.Name, t.Error)
		case typeNotRegistered:
			a.out.Printf("%-14s  %s\n", yellow(t.Status), t.Name)
		default:
			a.out.Printf("%-14s  %s\n", green(t.Status), t.Name)
		}
	}
}

func (r configureReport) services() (services []string) {
	for _, t := range r.Types {
		if !slices.Contains(services, t.service) {
			services = append(services, t.service)
		}
	}
	return services
}

// outcome accepts that only some of a service's types are registered, but not that none is.
func (r configureReport) outcome() error {
	if slices.ContainsFunc(r.Types, func(t configuredType) bool { return t.Status == typeFailed }) {
		return errReported
	}
	unused := slices.DeleteFunc(r.services(), func(service string) bool {
		return slices.ContainsFunc(r.Types, func(t configuredType) bool { return t.service == service && t.Status == typeConfigured })
	})
	if len(unused) > 0 {
		return fmt.Errorf("no type of %s is registered in %s: register them first, or check --org and --region", strings.Join(unused, " or "), r.Region)
	}
	return nil
}
