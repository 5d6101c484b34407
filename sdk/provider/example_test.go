package provider_test

import (
	"github.com/outboard-cfn/outboard/resource/mysql/database"
	"github.com/outboard-cfn/outboard/resource/mysql/user"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/provider"
)

// This is the whole main function of a Lambda binary that serves two types.
func ExampleLambda() {
	provider.Lambda(sdk.Catalog{database.Type, user.Type})
}
