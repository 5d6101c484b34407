// Command outboard checks, rehearses and deploys the Outboard resources of a CloudFormation template.
package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// The first signal lets the command stop in good order; a second one ends it at once.
	context.AfterFunc(ctx, stop)

	// Most runs never need AWS, so its files are read only when one does.
	loadAWS := sync.OnceValues(func() (aws.Config, error) { return config.LoadDefaultConfig(ctx) })
	os.Exit(cli.Run(ctx, cli.System{
		In:      os.Stdin,
		Out:     os.Stdout,
		Err:     os.Stderr,
		Getenv:  os.Getenv,
		Catalog: resource.Catalog,
		Env:     engine.Env{AWS: func(context.Context) (aws.Config, error) { return loadAWS() }},
	}, os.Args[1:]))
}
