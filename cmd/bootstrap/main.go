// Bootstrap is the Lambda binary. It serves every resource type in the CloudFormation registry, as
// a custom resource, and as the far end of the relay.
package main

import (
	"github.com/outboard-cfn/outboard/internal/protocol/function"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/mysql/customdb"
)

func main() { function.Start(resource.Catalog, customdb.Type()) }
