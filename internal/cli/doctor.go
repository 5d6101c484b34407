package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/doctor"
)

type doctorReport struct {
	Version int            `json:"version"`
	Checks  []doctor.Check `json:"checks"`
}

func (a *app) doctorCommand() *cobra.Command {
	var (
		f           runFlags
		org, region string
		registry    bool
	)
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try each configured service and server, and say what to mend",
		Long: `Doctor makes one read of each service and server in a configuration, and changes nothing. Where a
section has RelayFunctionArn, that function makes the reads, with its own configuration and network.

With --registry it tries what the types in your account are configured with, in place of a file.`,
		Example: `  outboard doctor --config outboard.json
  outboard doctor --registry --region eu-west-1`,
		Args: arguments(),
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, env := command.Context(), a.Env
			env.AWS = func(ctx context.Context) (aws.Config, error) { return a.account(ctx, region) }
			given, err := f.givenReferences()
			if err != nil {
				return err
			}
			var sections []doctor.Section
			if registry {
				sections, err = doctor.InRegistry(ctx, env, a.Catalog, org)
			} else if raw, readErr := a.readConfig(); readErr != nil {
				return readErr
			} else {
				sections, err = doctor.InDocument(a.Catalog, raw)
			}
			if err != nil {
				return err
			}
			report := doctorReport{Version: 1, Checks: doctor.Examine(ctx, env, sections, given)}
			if err := a.report(report, func() { a.printChecks(report.Checks) }); err != nil {
				return err
			}
			if slices.ContainsFunc(report.Checks, func(c doctor.Check) bool { return c.Status == doctor.Failed }) {
				return errReported
			}
			return nil
		},
	}
	a.vendorFlags(command, &f)
	accountFlags(command, &org, &region)
	command.Flags().BoolVar(&registry, "registry", false, "try the configuration of the registered types")
	command.MarkFlagsMutuallyExclusive("registry", "config")
	return command
}

func (a *app) printChecks(checks []doctor.Check) {
	for _, c := range checks {
		subject := strings.TrimSpace(c.Service + " " + c.Subject)
		if c.Relay != "" {
			subject += ", through the relay"
		}
		switch c.Status {
		case doctor.Passed:
			a.out.Printf("%-7s  %s: %s\n", green(c.Status), subject, c.Message)
		case doctor.Skipped:
			a.out.Printf("%-7s  %s: %s\n", yellow(c.Status), subject, c.Message)
		default:
			a.out.Printf("%-7s  %s (%s): %s\n", red(c.Status), subject, c.Cause, c.Message)
		}
	}
}
