// Command project does the work behind the make targets that deal with types as cfn projects.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/outboard-cfn/outboard/internal/dev/compat"
	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/dev/scaffold"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	typeName := flag.String("type", "", "the `name` of one type (default: all)")
	org := flag.String("org", "", "the first part of the registered names (default: the schema's)")
	flag.Parse()
	checkout, err := project.Find(".")
	if err != nil {
		return err
	}
	each := func(atOnce int, do func(project.Type, project.Name) error) error {
		return eachType(checkout, *typeName, *org, atOnce, do)
	}

	switch flag.Arg(0) {
	case "generate":
		if err := each(runtime.NumCPU(), func(source project.Type, _ project.Name) error {
			return announce(source.Name.Folder()+"/model.go", checkout.Generate(ctx, source))
		}); err != nil {
			return err
		}
		return announce("resource/catalog.go and the other lists of types", checkout.WriteLists())
	case "schemas":
		return each(1, func(source project.Type, name project.Name) error {
			schema, err := source.Schema(name)
			if err != nil {
				return err
			}
			path := "dist/schemas/" + name.Slug() + ".json"
			return announce(path, project.Files{path: schema}.Write(string(checkout)))
		})
	case "package":
		if err := announce(checkout.PackageFunction()); err != nil {
			return err
		}
		return each(runtime.NumCPU(), func(source project.Type, name project.Name) error {
			return announce(checkout.Package(ctx, source, name))
		})
	case "submit":
		// One at a time, because each updates cfn's stack of upload infrastructure.
		return each(1, func(source project.Type, name project.Name) error {
			fmt.Println("Submitting", name)
			return checkout.Submit(ctx, source, name, flag.Args()[1:], os.Stderr)
		})
	case "folders":
		return each(1, func(source project.Type, _ project.Name) error {
			fmt.Println("./" + source.Name.Folder())
			return nil
		})
	case "later-folders":
		return printLaterFolders(checkout)
	case "compat":
		return compat.Check(ctx, string(checkout))
	case "new":
		return newType(ctx, checkout, *typeName)
	default:
		return errors.New("usage: project [-type NAME] [-org ORG] generate | schemas | package | submit [CFN FLAGS] | folders | later-folders | compat | new")
	}
}

// eachType calls do with the chosen types and their names under org, and starts none after a failure.
func eachType(checkout project.Checkout, typeName, org string, atOnce int, do func(project.Type, project.Name) error) error {
	types, err := checkout.Types(typeName)
	if err != nil {
		return err
	}
	group, failure := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for _, source := range types {
		group.Go(func() error {
			name, err := source.Name.Under(org)
			if err != nil {
				return fmt.Errorf("ORG=%s: %w", org, err)
			}
			if err := failure.Err(); err != nil {
				return err
			}
			return do(source, name)
		})
	}
	return group.Wait()
}

// printLaterFolders names each type that is not the first of its service.
func printLaterFolders(checkout project.Checkout) error {
	types, err := checkout.Types("")
	for _, source := range types {
		if !slices.Contains(project.FirstOfEachService(types), source) {
			fmt.Println("./" + source.Name.Folder())
		}
	}
	return err
}

func newType(ctx context.Context, checkout project.Checkout, typeName string) error {
	if typeName == "" {
		return errors.New("name the new type, as in `make new-type TYPE=Acme::Wiki::Page`")
	}
	name, err := project.ParseName(typeName)
	if err != nil {
		return err
	}
	simulated, err := scaffold.AddType(checkout, name)
	if err != nil {
		return err
	}
	if err := checkout.Generate(ctx, project.Type{Name: name, Dir: checkout.Path(name.Folder())}); err != nil {
		return err
	}
	fmt.Printf("Wrote %s and listed it in resource/catalog.go.\n", name.Folder())
	if !simulated {
		fmt.Printf("Fit its handlers to the client of %s, and give that service's simulator its routes.\n", name.ServiceFolder())
	}
	fmt.Printf("Test it with:\n\n  make test TYPE=%s\n", name)
	return nil
}

func announce(path string, err error) error {
	if err == nil {
		fmt.Println("Wrote", path)
	}
	return err
}
