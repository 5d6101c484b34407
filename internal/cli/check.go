package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/check"
)

type checkReport struct {
	Version   int            `json:"version"`
	Errors    int            `json:"errors"`
	Warnings  int            `json:"warnings"`
	Templates []check.Report `json:"templates"`
}

func (a *app) checkCommand() *cobra.Command {
	var parameters []string
	var strict bool
	command := &cobra.Command{
		Use:   "check FILE...",
		Short: "Find what is wrong with a template, without credentials or a network",
		Long: `Check reads YAML or JSON templates, a cdk.out folder, or standard input (-), and reports all that
is wrong with their Outboard resources, each finding with its line and the fix.

It exits 1 if any finding is an error. Warnings alone exit 0, unless --strict is given.`,
		Example: `  outboard check template.yml
  outboard check cdk.out --strict --output json
  outboard check template.yml --parameter Environment=prod`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("FILE is missing")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, paths []string) error {
			given, err := pairs("--parameter", parameters)
			if err != nil {
				return err
			}
			checker := &check.Checker{Catalog: slices.Concat(a.Catalog, a.CustomOnly), Parameters: given}
			report := a.checkAll(checker, paths)
			if err := a.report(report, func() { a.printCheck(report) }); err != nil {
				return err
			}
			if unused := checker.Unused(); len(unused) > 0 {
				return fmt.Errorf("no template has a parameter named %s", strings.Join(unused, " or "))
			}
			if report.Errors > 0 || strict && report.Warnings > 0 {
				return errReported
			}
			return nil
		},
	}
	command.Flags().StringArrayVarP(&parameters, "parameter", "p", nil, "check with this `NAME=VALUE` in place of the parameter's default")
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 on warnings too")
	a.outputFlag(command)
	return command
}

func (a *app) checkAll(checker *check.Checker, paths []string) checkReport {
	report := checkReport{Version: 1}
	for _, path := range paths {
		if path == "-" {
			report.Templates = append(report.Templates, checker.Stream("(standard input)", a.In))
		} else {
			report.Templates = append(report.Templates, checker.Path(path)...)
		}
	}
	for _, template := range report.Templates {
		for _, finding := range template.Findings {
			if finding.Severity == check.Error {
				report.Errors++
			} else {
				report.Warnings++
			}
		}
	}
	return report
}

func (a *app) printCheck(report checkReport) {
	var checked, skipped int
	for _, template := range report.Templates {
		checked, skipped = checked+template.Checked, skipped+template.Skipped
		for _, finding := range template.Findings {
			severity := yellow(finding.Severity)
			if finding.Severity == check.Error {
				severity = red(finding.Severity)
			}
			a.out.Printf("%s: %s: %s\n", bold(finding.Where()), severity, finding.Text())
		}
	}
	verdict := green("No findings")
	if report.Errors+report.Warnings > 0 {
		verdict = bold(count(report.Errors, "error") + " and " + count(report.Warnings, "warning"))
	}
	a.out.Printf("%s: checked %s in %s, skipped %s.\n", verdict,
		count(checked, "Outboard resource"), count(len(report.Templates), "template"), count(skipped, "other"))
}
