package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

type planReport struct {
	Version int  `json:"version"`
	Pending bool `json:"pending"`
	*stack.Plan
}

func (a *app) planCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "plan TEMPLATE",
		Short: "Show what deploy would do, and change nothing",
		Long: `Plan shows the properties that each handler would receive, and where the template, the last
deployment and the live object differ. It exits 2 if a deployment would do anything.`,
		Example: `  outboard plan template.yml --config outboard.json
  outboard plan template.yml -c outboard.json -p Team=payments --value Db.Endpoint.Address=db.internal`,
		Args: arguments("TEMPLATE"),
		RunE: func(command *cobra.Command, args []string) error {
			source, state, err := a.source(&flags, args)
			if err != nil {
				return err
			}
			var plan *stack.Plan
			if _, err := a.withRunner(command.Context(), &flags, func(runner *stack.Runner) (err error) {
				plan, err = runner.Plan(command.Context(), state, source)
				return err
			}); err != nil {
				return err
			}
			if err := a.report(planReport{1, plan.Pending(), plan}, func() { printPlan(a.out, plan, true) }); err != nil || !plan.Pending() {
				return err
			}
			return errChanges
		},
	}
	a.vendorFlags(command, &flags)
	flags.templateFlags(command)
	return command
}

// printPlan leaves out the properties, and the resources that stay as they are, unless full is set.
func printPlan(c *console, plan *stack.Plan, full bool) {
	switch plan.Recovery {
	case stack.Resume:
		c.Printf("%s\n\n", yellow("A deployment of this template has not ended. Deploy resumes it."))
	case stack.RollBack:
		c.Printf("%s\n\n", yellow("An earlier deployment has not ended. Deploy rolls it back first."))
	}
	counts := map[stack.Action]int{}
	for _, change := range plan.Changes {
		counts[change.Action]++
		if full || change.Action != stack.None {
			printChange(c, change, full)
		}
	}
	var totals []string
	for _, action := range []stack.Action{stack.Create, stack.Update, stack.Replace, stack.Delete} {
		if counts[action] > 0 {
			totals = append(totals, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	if len(totals) == 0 {
		c.Printf("%s\n", green("No changes."))
	} else {
		c.Printf("%s %s.\n", bold("Plan:"), strings.Join(totals, ", "))
	}
}

func printChange(c *console, change stack.Change, full bool) {
	heading := map[stack.Action]styled{
		stack.None: faint("= keep"), stack.Create: green("+ create"), stack.Update: yellow("~ update"),
		stack.Replace: red("± replace"), stack.Delete: red("- delete"), stack.Skip: faint("  skip"),
	}[change.Action]
	c.Printf("%-9s %s  %s\n", heading, bold(change.Resource), faint(change.Type))
	if change.Action == stack.Delete || change.Action == stack.Replace {
		fate := red("deletes")
		if change.Retains {
			fate = yellow("retains")
		}
		c.Printf("    %s %s\n", fate, change.ID)
	}
	if change.Reason != "" {
		c.Printf("    (%s)\n", change.Reason)
	}
	for _, d := range change.Differences {
		switch {
		case d.Replaces:
			c.Printf("    %s  %s\n", bold(d.Path), red("forces replacement"))
		case d.Drifted:
			c.Printf("    %s  %s\n", bold(d.Path), yellow("drifted"))
		default:
			c.Printf("    %s\n", bold(d.Path))
		}
		printSide(c, "template", d.Template)
		printSide(c, "deployed", d.Deployed)
		if !d.WriteOnly {
			printSide(c, "live", d.Live)
		}
	}
	if !full || change.Properties == nil {
		return
	}
	c.Printf("    %s\n", faint("its handler receives:"))
	for _, name := range slices.Sorted(maps.Keys(change.Properties)) {
		c.Printf("      %s: %s\n", name, jsonvalue.Text(change.Properties[name]))
	}
	c.Printf("\n")
}

func printSide(c *console, side string, value any) {
	if value == nil {
		c.Printf("      %-9s %s\n", faint(side), faint("(not set)"))
	} else {
		c.Printf("      %-9s %s\n", faint(side), jsonvalue.Text(value))
	}
}
