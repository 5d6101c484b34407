package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/pflag"

	"github.com/outboard-cfn/outboard/internal/registrar"
)

// checkQuota counts the private types of the account that cfn will submit to with these flags.
func checkQuota(ctx context.Context, names []string, quota int, cfnFlags []string) error {
	flags := pflag.NewFlagSet("cfn", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	region, profile := flags.String("region", "", ""), flags.String("profile", "", "")
	endpoint, dryRun := flags.String("endpoint-url", "", ""), flags.Bool("dry-run", false, "")
	if err := cmp.Or(registrar.CheckQuota(names, nil, quota), flags.Parse(cfnFlags)); err != nil || *dryRun {
		return err
	}
	account, err := config.LoadDefaultConfig(ctx, config.WithRegion(*region), config.WithSharedConfigProfile(*profile), config.WithBaseEndpoint(*endpoint))
	var registered []string
	if err == nil {
		registered, err = registrar.New(account).Registered(ctx)
	}
	if err != nil {
		// The right to register a type does not include that to list them.
		fmt.Fprintln(os.Stderr, "Warning: the account's quota was not checked:", err)
	}
	return registrar.CheckQuota(names, registered, quota)
}
