package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/registrar"
	"github.com/outboard-cfn/outboard/sdk/fault"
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

	of *engine.Type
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
			sections, literals, err := registrar.Check(a.Catalog, raw)
			if err != nil {
				return err
			}
			report := configureReport{Version: 1, Warnings: []string{}}
			for _, path := range literals {
				warning := path + ": whoever may describe the type can read this secret; write {{resolve:secretsmanager:NAME}} in its place"
				report.Warnings = append(report.Warnings, warning)
				a.err.Printf("%s %s\n", yellow("Warning:"), warning)
			}
			for _, t := range a.Catalog {
				if sections[t.Service()] != nil {
					report.Types = append(report.Types, configuredType{Name: registrar.NameUnder(org, t), Status: typeChecked, of: t})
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
	accountFlags(command, &org, &region)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only check the file; needs no account")
	a.yesFlag(command)
	a.outputFlag(command)
	return command
}

// configure sets each type's configuration and notes the outcomes in the report. Its error means
// that nothing was tried.
func (a *app) configure(ctx context.Context, region string, sections map[string]any, report *configureReport) error {
	config, err := a.account(ctx, region)
	if err != nil {
		return err
	}
	report.Region = config.Region
	if err := a.confirm(ctx, fmt.Sprintf("Replace the configuration of %s in %s?", strings.Join(report.services(), ", "), report.Region)); err != nil {
		return err
	}
	registry := registrar.New(config)
	for i := range report.Types {
		t := &report.Types[i]
		switch err := registry.Set(ctx, t.Name, t.of, sections[t.of.Service()]); {
		case err == nil:
			t.Status = typeConfigured
		case fault.Is(err, fault.NotFound):
			t.Status = typeNotRegistered
		default:
			t.Status, t.Error = typeFailed, err.Error()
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
		if !slices.Contains(services, t.of.Service()) {
			services = append(services, t.of.Service())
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
		return slices.ContainsFunc(r.Types, func(t configuredType) bool { return t.of.Service() == service && t.Status == typeConfigured })
	})
	if len(unused) > 0 {
		return fmt.Errorf("no type of %s is registered in %s: register them first, or check --org and --region", strings.Join(unused, " or "), r.Region)
	}
	return nil
}
