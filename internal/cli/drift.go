package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
)

type driftReport struct {
	Version   int           `json:"version"`
	Drifted   bool          `json:"drifted"`
	Resources []stack.Drift `json:"resources"`
}

func (a *app) driftCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "drift [TEMPLATE]",
		Short: "Show what was changed outside the template",
		Long: `Drift compares the live objects with the last deployment, by property path, and exits 2 if they
differ. Like CloudFormation, it checks only declared properties, and passes over write-only ones and
dynamic references. The template only says where the state file is.`,
		Example: `  outboard drift template.yml --config outboard.json
  outboard drift --state staging.json -c outboard.json --output json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			state, err := flags.statePath(args)
			if err != nil {
				return err
			}
			report := driftReport{Version: 1}
			_, err = a.withRunner(command.Context(), &flags, func(runner *stack.Runner) (err error) {
				report.Resources, err = runner.Drift(command.Context(), state)
				return err
			})
			if errors.Is(err, stack.ErrNotDeployed) {
				return fmt.Errorf("%w in %s; deploy or import first", err, state)
			} else if report.Resources == nil {
				return err
			}
			return a.reportDrift(report, err)
		},
	}
	a.vendorFlags(command, &flags)
	flags.stateFlag(command)
	return command
}

func (a *app) reportDrift(report driftReport, failure error) error {
	drifted := 0
	for _, resource := range report.Resources {
		if resource.Status == stack.Modified || resource.Status == stack.Deleted {
			drifted++
		}
	}
	report.Drifted = drifted > 0
	err := errors.Join(failure, a.report(report, func() {
		for _, resource := range report.Resources {
			status := red(resource.Status)
			if resource.Status == stack.InSync {
				status = green(resource.Status)
			}
			a.out.Printf("%-9s %s  %s\n", status, bold(resource.Resource), faint(resource.ID))
			for _, d := range resource.Differences {
				a.out.Printf("    %s\n", bold(d.Path))
				printSide(a.out, "deployed", d.Deployed)
				printSide(a.out, "live", d.Live)
			}
		}
		if report.Drifted {
			a.out.Printf("%s `outboard deploy` repairs it.\n", red("Drift in "+count(drifted, "resource")+"."))
		} else if failure == nil {
			a.out.Printf("%s\n", green("No drift."))
		}
	}))
	if err == nil && report.Drifted {
		return errChanges
	}
	return err
}
