// Command outboard checks, rehearses and deploys the Outboard resources of a CloudFormation template.
package main

import (
	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/mysql/customdb"
)

func main() { cli.Main(resource.Catalog, customdb.Shape) }
