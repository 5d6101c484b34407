package cli

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/install"
)

type installReport struct {
	Version int      `json:"version"`
	Region  string   `json:"region"`
	Stack   string   `json:"stack,omitempty"`
	Types   []string `json:"types"`
	// Parameters are those of deploy/registry.yml.
	Parameters map[string]string `json:"parameters"`
	Outputs    map[string]string `json:"outputs,omitempty"`
}

func (a *app) installCommand() *cobra.Command {
	var (
		options          install.Options
		region, function string
		parameters       []string
	)
	command := &cobra.Command{
		Use:   "install",
		Short: "Register and configure the types in your account, or upgrade them",
		Long: `Install checks the configuration and the account's quota, and asks. It then stores the configuration
in a secret, uploads the types to a bucket, and deploys one stack that registers and configures them.

Given SubnetIds and SecurityGroupIds, the stack also makes a function in your VPC, through which
the database types reach private servers. Run it again to upgrade, or after the file has changed.`,
		Example: `  outboard install --config outboard.json
  outboard install --config outboard.json -p SubnetIds=subnet-0a1b,subnet-2c3d -p SecurityGroupIds=sg-4e5f`,
		Args: arguments(),
		RunE: func(command *cobra.Command, _ []string) (err error) {
			ctx := command.Context()
			options.Catalog, options.Progress = a.Catalog, func(line string) { a.err.Printf("%s\n", line) }
			if options.Parameters, err = pairs("--parameter", parameters); err != nil {
				return err
			}
			if options.Config, err = a.readConfig(); err != nil {
				return err
			}
			if options.Function, err = readFunction(function); err != nil {
				return err
			}
			if options.AWS, err = a.account(ctx, region); err != nil {
				return err
			}
			plan, err := install.Prepare(ctx, options)
			if err != nil {
				return err
			}
			if err := a.confirm(ctx, plan.Question()); err != nil {
				return err
			}
			report := installReport{Version: 1, Region: options.AWS.Region, Types: plan.Types}
			if report.Parameters, err = plan.Upload(ctx); err != nil {
				return err
			}
			if !options.UploadOnly {
				report.Stack = options.Stack
				if report.Outputs, err = plan.Deploy(ctx, report.Parameters); err != nil {
					return err
				}
			}
			return a.report(report, func() { a.printInstalled(report, plan.Org) })
		},
	}
	a.configFlag(command)
	accountFlags(command, &options.Org, &region)
	flags := command.Flags()
	flags.StringVar(&options.Services, "services", "", "the `services` to register (default: those in the file, and those installed before)")
	flags.StringArrayVarP(&parameters, "parameter", "p", nil, "a parameter of deploy/registry.yml, as `NAME=VALUE`")
	flags.StringVar(&options.Stack, "stack", "outboard-registry", "the stack's `name`")
	flags.StringVar(&options.Bucket, "bucket", "", "an existing `bucket` in the Region (default: outboard-ACCOUNT-REGION, made if need be)")
	flags.StringVar(&function, "function", "", "the `zip` of the handlers (default: bootstrap.zip beside this program, or in dist/)")
	flags.BoolVar(&options.UploadOnly, "upload-only", false, "deploy no stack, and print the parameters for StackSets")
	a.yesFlag(command)
	a.outputFlag(command)
	return command
}

func readFunction(path string) ([]byte, error) {
	if path != "" {
		return os.ReadFile(path)
	}
	self, _ := os.Executable() // without it, the working directory is tried
	for _, folder := range []string{filepath.Dir(self), "dist"} {
		if zipped, err := os.ReadFile(filepath.Join(folder, "bootstrap.zip")); err == nil {
			return zipped, nil
		}
	}
	return nil, errors.New("there is no bootstrap.zip beside this program or in dist/: take it from the release archive, or run `make package`, and name it with --function")
}

func (a *app) printInstalled(report installReport, org string) {
	values := report.Outputs
	if report.Stack == "" {
		values = report.Parameters
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		a.out.Printf("%s=%s\n", name, values[name])
	}
	if report.Stack != "" {
		next := "outboard doctor --registry --region " + report.Region
		if !strings.HasPrefix(a.Catalog[0].Name(), org+"::") {
			next += " --org " + org
		}
		a.out.Printf("%s %s. Try the configuration with: %s\n", green("Installed"), count(len(report.Types), "type"), next)
	}
}
