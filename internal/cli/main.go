package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// Main runs this process's command line, and exits.
func Main(catalog engine.Catalog, customOnly ...*engine.Type) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// The first signal lets the command stop in good order; a second one ends it at once.
	context.AfterFunc(ctx, stop)

	// Most runs never need AWS, so its files are read only when one does.
	loadAWS := sync.OnceValues(func() (aws.Config, error) { return config.LoadDefaultConfig(ctx) })
	os.Exit(Run(ctx, System{
		In:         os.Stdin,
		Out:        os.Stdout,
		Err:        os.Stderr,
		Getenv:     os.Getenv,
		Catalog:    catalog,
		CustomOnly: customOnly,
		Env:        engine.Env{AWS: func(context.Context) (aws.Config, error) { return loadAWS() }},
	}, os.Args[1:]))
}
