// Command live takes each service's live.yml through its life in the accounts that a configuration names.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/resource"
)

func main() {
	config := flag.String("config", "", "the configuration `file`")
	services := flag.String("services", "", "the services' `names` (default: those in the file)")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, *config, *services, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, config, list string, parameters []string) error {
	checkout, err := project.Find(".")
	if err != nil {
		return err
	}
	types, err := checkout.Types("")
	if err != nil {
		return err
	}
	raw, err := document.ReadConfig(config, engine.ConfigSchemas(resource.Catalog)...)
	if err != nil {
		return err
	}
	if sections, _ := jsonvalue.Object(raw); list == "" {
		list = strings.Join(slices.Collect(maps.Keys(jsonvalue.Without(sections, engine.SecretsSection))), ",")
	}
	services, err := project.ChooseServices(project.NamesOf(types), list)
	for _, service := range services {
		if ctx.Err() == nil {
			file := checkout.Path(project.Name{Service: service}.ServiceFolder(), "live.yml")
			err = errors.Join(err, life(ctx, out, file, config, parameters))
		}
	}
	return err
}

// life deploys a template's two stages, checks each for drift, and deletes it however that went.
func life(ctx context.Context, out io.Writer, file, config string, given []string) error {
	parsed, err := template.Read(file, resource.Catalog)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "outboard-live-")
	if err != nil {
		return err
	}
	var parameters []string
	for _, pair := range slices.Concat([]string{"Name=outboard_live_" + strings.ToLower(rand.Text()[:8]), "Password=aA1-" + rand.Text()}, given) {
		if name, _, _ := strings.Cut(pair, "="); parsed.Takes(name) {
			parameters = append(parameters, "--parameter", pair)
		}
	}
	state := filepath.Join(dir, "state.json")
	outboard := func(ctx context.Context, verb string, flags ...string) error {
		fmt.Fprintln(out, "$ outboard", verb, file)
		account := func(ctx context.Context) (aws.Config, error) { return awsconfig.LoadDefaultConfig(ctx) }
		system := cli.System{In: strings.NewReader(""), Out: out, Err: out, Getenv: os.Getenv, Catalog: resource.Catalog, Env: engine.Env{AWS: account}}
		if code := cli.Run(ctx, system, append([]string{verb, file, "--config", config, "--state", state}, flags...)); code != 0 {
			return fmt.Errorf("%s of %s exited with %d", verb, file, code)
		}
		return nil
	}

	for _, stage := range []string{"first", "second"} {
		if err == nil {
			err = outboard(ctx, "deploy", append([]string{"--yes", "--parameter", "Stage=" + stage}, parameters...)...)
		}
		if err == nil {
			err = outboard(ctx, "drift")
		}
	}
	if failure := outboard(context.WithoutCancel(ctx), "delete", "--yes"); failure != nil {
		return errors.Join(err, fmt.Errorf("%w. To remove what is left: outboard delete --state %s --config %s", failure, state, config))
	}
	return errors.Join(err, os.RemoveAll(dir))
}
