package custom

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// allowList holds the prefixes of the ARNs that properties may refer to.
type allowList struct {
	prefixes []string
	// self is the function, in whose account and region a plain name is looked up.
	self arn.ARN
}

// allow keeps a template's author from reading, through the function's role, whatever that can read.
func (a allowList) allow(kind *Type, path string, reference dynref.Reference) error {
	name := a.arnOf(reference)
	if !slices.ContainsFunc(a.prefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(name, prefix) }) {
		return fault.New(fault.AccessDenied,
			"templates may not refer to %s: add a prefix of that ARN to the function's OUTBOARD_ALLOWED_REFERENCES", name)
	}
	if reference.Confidential() && !kind.WriteOnly.Cover(path) {
		return fault.New(fault.InvalidRequest,
			"only a write-only property can hold a secret, since the others show in ids, attributes and messages")
	}
	return nil
}

// arnOf spells a plain name as the ARN that it has in the function's own account and region.
func (a allowList) arnOf(reference dynref.Reference) string {
	if strings.HasPrefix(reference.Name, "arn:") {
		return reference.Name
	}
	service, resource := "ssm", "parameter/"+strings.TrimPrefix(reference.Name, "/")
	if reference.Service == dynref.SecretsManager {
		service, resource = "secretsmanager", "secret:"+reference.Name
	}
	return fmt.Sprintf("arn:%s:%s:%s:%s:%s", a.self.Partition, service, a.self.Region, a.self.AccountID, resource)
}
