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
	services := flag.String("services", "", "the services' `names`, or all (default: all, but for submit)")
	quota := flag.Int("quota", project.TypeQuota, "how many private types the account may have")
	flag.Parse()
	checkout, err := project.Find(".")
	if err != nil {
		return err
	}
	each := func(atOnce int, do func(project.Type, project.Name) error) error {
		types, err := choose(checkout, *typeName, *services, flag.Arg(0) == "submit")
		if err != nil {
			return err
		}
		return eachType(types, *org, atOnce, do)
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
	case "function":
		return announce(checkout.PackageFunction())
	case "package":
		if err := announce(checkout.PackageFunction()); err != nil {
			return err
		}
		return each(runtime.NumCPU(), func(source project.Type, name project.Name) error {
			return announce(checkout.Package(ctx, source, name))
		})
	case "submit":
		var names []string
		if err := each(1, func(_ project.Type, name project.Name) error {
			names = append(names, name.String())
			return nil
		}); err != nil {
			return err
		}
		if err := checkQuota(ctx, names, *quota, flag.Args()[1:]); err != nil {
			return err
		}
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
		return errors.New("usage: project [-type NAME] [-services NAMES] [-org ORG] generate | schemas | function | package | submit [CFN FLAGS] | folders | later-folders | compat | new")
	}
}

// choose returns the types that TYPE and SERVICES leave.
func choose(checkout project.Checkout, typeName, list string, toRegister bool) ([]project.Type, error) {
	types, err := checkout.Types(typeName)
	if err != nil || list == "" && (typeName != "" || !toRegister) {
		return types, err
	}
	services := project.DefaultServices(project.NamesOf(types))
	if list != "" {
		if services, err = project.ChooseServices(project.NamesOf(types), list); err != nil {
			return nil, fmt.Errorf("SERVICES: %w", err)
		}
	}
	return slices.DeleteFunc(types, func(t project.Type) bool { return !slices.Contains(services, t.Name.Service) }), nil
}

// eachType calls do with the chosen types and their names under org, and starts none after a failure.
func eachType(types []project.Type, org string, atOnce int, do func(project.Type, project.Name) error) error {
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
