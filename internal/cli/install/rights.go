package install

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/dev/project"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// rights returns the parameters that let the roles reach what the configuration names. What they allowed
// before stays, since it may have been given by hand.
func (p *Plan) rights(account arn.ARN) map[string]string {
	lists := map[string][]string{}
	for _, service := range p.services {
		section, _ := p.sections[service].(map[string]any)
		relayed := section["RelayFunctionArn"] == nil && p.relays(service)
		for path, text := range jsonvalue.Strings(section) {
			references, _ := dynref.Find(text) // they have been checked
			switch isPrefix := strings.HasPrefix(path, "AllowedSecretPrefixes["); {
			case len(references) > 0 && relayed:
				for _, reference := range references {
					lists["RelaySecretArns"] = append(lists["RelaySecretArns"], arnsOf(reference, account)...)
				}
			case len(references) > 0: // CloudFormation resolves these, as whoever deploys.
			case path == "RelayFunctionArn":
				lists["RelayFunctionArns"] = append(lists["RelayFunctionArns"], text)
			case isPrefix && p.writesKeys(service):
				lists["KeySecretArns"] = append(lists["KeySecretArns"], text+"*")
			case isPrefix && relayed:
				lists["RelaySecretArns"] = append(lists["RelaySecretArns"], text+"*")
			case isPrefix:
				lists["SecretArns"] = append(lists["SecretArns"], text+"*")
			}
		}
	}
	parameters := map[string]string{}
	for name, list := range lists {
		list = append(list, split(p.previous[name])...)
		slices.Sort(list)
		parameters[name] = strings.Join(slices.Compact(list), ",")
	}
	return parameters
}

func (p *Plan) writesKeys(service string) bool {
	return slices.ContainsFunc(engine.ServicesOf(p.Catalog), func(s *engine.Service) bool { return s.Name == service && s.WritesKeys() })
}

func (p *Plan) relays(service string) bool {
	relayed := project.RelayedServices
	if _, given := p.Parameters["RelayedServices"]; given || p.previous["RelayedServices"] != "" {
		relayed = split(p.parameter("RelayedServices"))
	}
	return p.parameter("SubnetIds") != "" && slices.Contains(relayed, service)
}

// arnsOf returns what a policy must name for a reference to be resolved.
func arnsOf(reference dynref.Reference, account arn.ARN) []string {
	// A secret's ARN ends in six random characters, which a reference may leave out.
	const suffix = "-??????"
	switch {
	case arn.IsARN(reference.Name) && reference.Service == dynref.SecretsManager:
		return []string{reference.Name, reference.Name + suffix}
	case arn.IsARN(reference.Name):
		return []string{reference.Name}
	case reference.Service == dynref.SecretsManager:
		account.Resource = "secret:" + reference.Name + suffix
	default:
		account.Service, account.Resource = "ssm", "parameter/"+strings.TrimPrefix(reference.Name, "/")
	}
	return []string{account.String()}
}
