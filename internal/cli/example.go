package cli

import (
	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/examples"
)

func (a *app) exampleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "example [NAME]",
		Short: "Print an example template or configuration, or list them",
		Example: `  outboard example
  outboard example snyk > template.yml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: examples.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				for _, name := range examples.Names() {
					a.out.Printf("%-20s %s\n", bold(name), examples.Describe(name))
				}
				return a.out.failure
			}
			text, err := examples.Read(args[0])
			if err != nil {
				return err
			}
			a.out.Text(string(text))
			return a.out.failure
		},
	}
}
