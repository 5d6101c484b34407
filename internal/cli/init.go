package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/dev/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	var module, typeName, source string
	command := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a Go module of your own with one working resource type",
		Long: `Init writes a module with one type for an imagined REST API, a simulator of that API, tests, a Lambda
binary and an outboard command of its own. You then change the type and the simulator into your vendor's.

The module depends on this release of Outboard or, if this command was built in a checkout or is run in
one, on that checkout.`,
		Example: "  outboard init wiki --module example.com/wiki --type Acme::Wiki::Page",
		Args:    arguments("DIR"),
		RunE: func(command *cobra.Command, args []string) error {
			name, err := project.ParseName(typeName)
			if err != nil {
				return err
			}
			outboard, err := dependency(source)
			if err != nil {
				return err
			}
			dir := args[0]
			if err := scaffold.NewModule(dir, module, name, outboard); err != nil {
				return err
			}
			a.out.Printf("Wrote %s, with the type in %s.\n", bold(dir), filepath.Join(dir, name.Folder()))
			if err := scaffold.Resolve(command.Context(), dir); err != nil {
				a.err.Printf("%s Go could not fetch what the module needs (%s).\n"+
					"Run `go mod tidy` there. To build with a checkout of Outboard, first run `go mod edit -replace %s=CHECKOUT`.\n",
					yellow("Warning:"), err.Error(), project.Module)
			}
			a.out.Printf("Test it there with %s, and package it with %s.\n", bold("go test ./..."), bold("make package"))
			return a.out.failure
		},
	}
	command.Flags().StringVar(&module, "module", "", "the module's import `path`")
	command.Flags().StringVar(&typeName, "type", "", "the type's `name`, as Org::Service::Resource")
	command.Flags().StringVar(&source, "source", "", "build with the checkout of Outboard in this `folder`")
	_ = command.MarkFlagRequired("module") // both flags exist
	_ = command.MarkFlagRequired("type")
	return command
}

// dependency prefers a checkout, since a version that was built in one may never have been published.
func dependency(source string) (scaffold.Dependency, error) {
	places := []string{source}
	if source == "" {
		program, _ := os.Executable() // without it, the working folder is tried twice
		places = []string{filepath.Dir(program), "."}
	}
	for _, place := range places {
		if checkout, err := project.Find(place); err == nil {
			if module, _ := checkout.Module(); module == project.Module {
				return scaffold.Dependency{Source: checkout}, nil
			}
		}
	}
	if source != "" {
		return scaffold.Dependency{}, fmt.Errorf("--source: %s is not a checkout of Outboard", source)
	}
	var version string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == project.Module {
				version = module.Version
			}
		}
	}
	return scaffold.Dependency{Version: version}, nil
}
