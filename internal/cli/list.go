package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
)

type listReport struct {
	Version int             `json:"version"`
	Objects []*stack.Listed `json:"objects"`
}

func (a *app) listCommand() *cobra.Command {
	var (
		flags      runFlags
		filters    []string
		asTemplate bool
	)
	command := &cobra.Command{
		Use:   "list TYPE",
		Short: "List existing objects, or print them as a template to import",
		Long: `List prints the Id of each object of a type, whoever made it. With --template it reads each object,
and prints a template that "outboard import" accepts.`,
		Example: `  outboard list Snyk::CodeRepositoryTarget --config outboard.json
  outboard list MySQL::User --filter Server=main --template -c outboard.json > users.yml`,
		Args:      arguments("TYPE"),
		ValidArgs: a.shortTypeNames(),
		RunE: func(command *cobra.Command, args []string) error {
			t, filter, err := a.listing(args[0], filters)
			if err != nil {
				return err
			}
			objects, err := a.list(command.Context(), &flags, t, filter, asTemplate)
			if err != nil {
				return err
			}
			if len(objects) == 0 {
				a.err.Printf("There is no %s.\n", t.Name())
			} else if asTemplate && len(objects) > template.MaxResources {
				a.err.Printf("%s a template holds at most %d resources; split this one, or use --filter.\n", yellow("Warning:"), template.MaxResources)
			}
			return a.report(listReport{1, append([]*stack.Listed{}, objects...)}, func() {
				if asTemplate && len(objects) > 0 {
					a.out.Text(templateOf(t, objects))
					return
				}
				for _, object := range objects {
					a.out.Printf("%s\n", object.ID)
				}
			})
		},
	}
	a.vendorFlags(command, &flags)
	flags.parallelismFlag(command)
	command.Flags().StringArrayVar(&filters, "filter", nil, "keep the objects with this part of the Id, as `PROPERTY=VALUE`")
	command.Flags().BoolVar(&asTemplate, "template", false, "read each object, and print a template")
	return command
}

func (a *app) shortTypeNames() (names []string) {
	for _, t := range a.Catalog {
		names = append(names, t.Service()+"::"+t.Resource())
	}
	return names
}

// listing checks what list was asked for. A type's name may lack its organisation prefix.
func (a *app) listing(name string, filters []string) (*engine.Type, map[string]any, error) {
	t := a.Catalog.Find(name)
	if t == nil {
		t = a.Catalog.Find("::" + name)
	}
	if t == nil {
		return nil, nil, fmt.Errorf("%q is not one of %s", name, strings.Join(a.shortTypeNames(), ", "))
	}
	given, err := pairs("--filter", filters)
	filter := map[string]any{}
	for _, property := range slices.Sorted(maps.Keys(given)) {
		if filter[property] = given[property]; !slices.Contains(t.Key(), property) {
			err = errors.Join(err, fmt.Errorf("--filter cannot use %s; it takes %s", property, strings.Join(t.Key(), ", ")))
		}
	}
	return t, filter, err
}

func (a *app) list(ctx context.Context, f *runFlags, t *engine.Type, filter map[string]any, whole bool) (objects []*stack.Listed, err error) {
	_, err = a.withRunner(ctx, f, func(runner *stack.Runner) (err error) {
		if objects, err = runner.List(ctx, t, filter); err == nil && whole {
			objects, err = runner.Describe(ctx, objects)
		}
		return err
	})
	slices.SortFunc(objects, func(a, b *stack.Listed) int { return strings.Compare(a.ID, b.ID) })
	return objects, err
}
