// Bootstrap is the Lambda binary. It serves every resource type in the CloudFormation registry, as
// a custom resource, and as the far end of the relay.
package main

import (
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/outboard-cfn/outboard/internal/protocol/function"
	"github.com/outboard-cfn/outboard/resource"
	"github.com/outboard-cfn/outboard/resource/mysql/customdb"
)

func main() {
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	lambda.Start(function.New(function.ReadSettings(os.LookupEnv), log, resource.Catalog, customdb.Type()))
}
