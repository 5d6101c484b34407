package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
)

// changeReport is the report of deploy, delete and import.
type changeReport struct {
	Version   int            `json:"version"`
	Succeeded bool           `json:"succeeded"`
	Error     string         `json:"error,omitempty"`
	Events    []stack.Event  `json:"events"`
	Outputs   map[string]any `json:"outputs,omitempty"`
}

// reportChange writes the report even after a failure, whose events a script may want.
func (a *app) reportChange(events []stack.Event, outputs map[string]any, failure error, summary string) error {
	report := changeReport{Version: 1, Succeeded: failure == nil, Events: append([]stack.Event{}, events...), Outputs: outputs}
	if failure != nil {
		report.Error = failure.Error()
	}
	return errors.Join(failure, a.report(report, func() {
		if failure == nil {
			a.out.Printf("%s\n", green(summary))
		}
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			a.out.Printf("  %s = %v\n", bold(name), outputs[name])
		}
	}))
}

func (a *app) deployCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "deploy TEMPLATE",
		Short: "Bring the live objects into line with a template",
		Long: `Deploy creates, updates and replaces the template's Outboard resources, repairs drift, and then
deletes what the template no longer has. It asks before deleting, and rolls back after a failure.

After an interruption, the same command resumes. Another template, or other parameters, roll the
unfinished deployment back first.`,
		Example: `  outboard deploy template.yml --config outboard.json
  outboard deploy template.yml -c outboard.json -p Team=payments --yes
  outboard deploy database.yml -c outboard.json --value Secret=app \
    --resolve '{{resolve:secretsmanager:app:SecretString:password}}=only-for-rehearsal'`,
		Args: arguments("TEMPLATE"),
		RunE: func(command *cobra.Command, args []string) error {
			source, state, err := a.source(&flags, args)
			if err != nil {
				return err
			}
			var outputs map[string]any
			events, err := a.withRunner(command.Context(), &flags, func(runner *stack.Runner) (err error) {
				outputs, err = runner.Deploy(command.Context(), state, source)
				return err
			})
			return a.reportChange(events, outputs, err, "Deployed.")
		},
	}
	a.vendorFlags(command, &flags)
	a.yesFlag(command)
	flags.templateFlags(command)
	flags.deletionFlags(command)
	return command
}

func (a *app) deleteCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "delete [TEMPLATE]",
		Short: "Delete what was deployed",
		Long: `Delete removes the deployed objects in reverse dependency order, except those whose DeletionPolicy
retains them. It goes by the last deployment; the template only says where the state file is.`,
		Example: `  outboard delete template.yml --config outboard.json
  outboard delete --state staging.json -c outboard.json --retain Database --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			state, err := flags.statePath(args)
			if err != nil {
				return err
			}
			events, err := a.withRunner(command.Context(), &flags, func(runner *stack.Runner) error {
				return runner.Delete(command.Context(), state)
			})
			if errors.Is(err, stack.ErrNotDeployed) {
				return a.reportChange(events, nil, nil, "Nothing is deployed in "+state+".")
			}
			return a.reportChange(events, nil, err, "Deleted.")
		},
	}
	a.vendorFlags(command, &flags)
	a.yesFlag(command)
	flags.stateFlag(command)
	flags.deletionFlags(command)
	return command
}

func (a *app) importCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "import TEMPLATE [RESOURCE[=ID]]...",
		Short: "Take existing objects into the stack",
		Long: `Import records that existing objects belong to resources of the template, and changes nothing at the
vendor. Without names, it takes every resource that is not yet deployed. An Id is needed only where
it does not follow from the template; "outboard list" shows Ids.`,
		Example: `  outboard list Snyk::CodeRepositoryTarget --template -c outboard.json > targets.yml
  outboard import targets.yml -c outboard.json
  outboard import template.yml AppUser=mysql-user:v1:main:app:%25 -c outboard.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			source, state, err := a.source(&flags, args)
			if err != nil {
				return err
			}
			ids := map[string]string{}
			for _, arg := range args[1:] {
				name, id, _ := strings.Cut(arg, "=")
				if _, twice := ids[name]; twice {
					return fmt.Errorf("%s is named twice", name)
				}
				ids[name] = id
			}
			events, err := a.withRunner(command.Context(), &flags, func(runner *stack.Runner) error {
				return runner.Import(command.Context(), state, source, ids)
			})
			return a.reportChange(events, nil, err, "Imported. `outboard plan` shows what a deployment would change.")
		},
	}
	a.vendorFlags(command, &flags)
	flags.templateFlags(command)
	return command
}
