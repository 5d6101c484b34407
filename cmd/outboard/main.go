// Command outboard checks, rehearses and deploys the Outboard resources of a CloudFormation template.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/outboard-cfn/outboard/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the command stop in good order; a second one ends it at once.
	context.AfterFunc(ctx, stop)

	system := cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	os.Exit(cli.Run(ctx, system, os.Args[1:]))
}
