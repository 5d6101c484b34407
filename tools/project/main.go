// Command project does the work behind the make targets that run the CloudFormation CLI.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/outboard-cfn/outboard/internal/project"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	name := flag.String("type", "", "")
	if err := flag.CommandLine.Parse(os.Args[2:]); err != nil {
		return err
	}
	checkout, err := project.Find(".")
	if err != nil {
		return err
	}
	types, err := checkout.Types(*name)
	if err != nil {
		return err
	}
	for _, each := range types {
		if err := checkout.Generate(ctx, each); err != nil {
			return err
		}
		fmt.Println("Generated", each.Name)
	}
	return nil
}
