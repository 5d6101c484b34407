package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/examples"
	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/engine"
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
			if strings.TrimSuffix(args[0], ".jsonc") == "config" {
				text = a.exampleConfig()
			}
			if err != nil {
				return err
			}
			a.out.Text(string(text))
			return a.out.failure
		},
	}
}

// exampleConfig follows the catalogue, which in a user's own command has other services than ours.
func (a *app) exampleConfig() []byte {
	sections := map[string][]byte{}
	for _, service := range engine.ServicesOf(a.Catalog) {
		if service.Example != nil {
			sections[service.Name] = service.Example
		}
	}
	return project.ExampleConfig(sections)
}
