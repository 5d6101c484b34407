package registrar

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

const alias = "default"

// Registry is that of one account and Region.
type Registry struct{ client *cloudformation.Client }

// New returns the registry that config leads to.
func New(config aws.Config) Registry {
	return Registry{cloudformation.NewFromConfig(config, func(o *cloudformation.Options) {
		o.Retryer = retry.AddWithMaxAttempts(retry.NewStandard(), 6) // The registry's rate limits are low.
	})}
}

// NameUnder returns a type's name with another organisation's prefix, or its own for "".
func NameUnder(org string, t *engine.Type) string {
	if org == "" {
		return t.Name()
	}
	return org + "::" + t.Service() + "::" + t.Resource()
}

// Registered lists the account's private resource types.
func (r Registry) Registered(ctx context.Context) (names []string, _ error) {
	pages := cloudformation.NewListTypesPaginator(r.client, &cloudformation.ListTypesInput{
		Visibility: types.VisibilityPrivate, Type: types.RegistryTypeResource, Filters: &types.TypeFilters{Category: types.CategoryRegistered},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing the account's private types: %w", awsapi.Fault(err))
		}
		for _, summary := range page.TypeSummaries {
			names = append(names, aws.ToString(summary.TypeName))
		}
	}
	return names, nil
}

// CheckQuota refuses to register names that do not fit beside those that are registered.
func CheckQuota(names, registered []string, quota int) error {
	others := len(slices.DeleteFunc(slices.Clone(registered), func(name string) bool { return slices.Contains(names, name) }))
	// An upgrade takes no more room.
	if total := len(names) + others; total > quota && total > len(registered) {
		return fault.New(fault.ServiceLimitExceeded, "these %d types and the account's %d others would be over its quota of %d private types, so nothing was registered: "+
			"choose fewer services, or deregister types. The rest can be used as custom resources", len(names), others, quota)
	}
	return nil
}

// Set replaces the configuration of the type that is registered under name with its service's section.
// It fails with fault.NotFound if there is no such type.
func (r Registry) Set(ctx context.Context, name string, t *engine.Type, section any) error {
	document := map[string]any{t.Service(): section}
	_, err := r.client.SetTypeConfiguration(ctx, &cloudformation.SetTypeConfigurationInput{
		Type: types.ThirdPartyTypeResource, TypeName: &name, Configuration: new(jsonvalue.Text(document)), ConfigurationAlias: new(alias),
	})
	switch {
	case err == nil:
		return nil
	case awsapi.Is(err, "TypeNotFoundException"):
		return fault.New(fault.NotFound, "%s is not registered", name)
	}
	// AWS's refusals can quote the document.
	var secrets redact.Secrets
	secrets.Add(slices.Collect(maps.Values(literalSecrets(t, document)))...)
	err = awsapi.Fault(err)
	return fault.New(fault.CodeOf(err), "%s", secrets.Hide(err.Error()))
}

// Configuration returns a registered type's configuration with its references unresolved, or "".
func (r Registry) Configuration(ctx context.Context, name string) (string, error) {
	found, err := r.client.BatchDescribeTypeConfigurations(ctx, &cloudformation.BatchDescribeTypeConfigurationsInput{
		TypeConfigurationIdentifiers: []types.TypeConfigurationIdentifier{{Type: types.ThirdPartyTypeResource, TypeName: &name, TypeConfigurationAlias: new(alias)}},
	})
	switch {
	case awsapi.Is(err, "TypeConfigurationNotFoundException"):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading the configuration of %s: %w", name, awsapi.Fault(err))
	case len(found.TypeConfigurations) == 0:
		return "", nil
	}
	return aws.ToString(found.TypeConfigurations[0].Configuration), nil
}
