// Package resource lists Outboard's resource types. Each lives in a folder of its own below this one.
package resource

import (
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/gremlin/scenario"
	mysqldatabase "github.com/outboard-cfn/outboard/resource/mysql/database"
	mysqlgrant "github.com/outboard-cfn/outboard/resource/mysql/grant"
	mysqluser "github.com/outboard-cfn/outboard/resource/mysql/user"
	postgresqldatabase "github.com/outboard-cfn/outboard/resource/postgresql/database"
	postgresqlgrant "github.com/outboard-cfn/outboard/resource/postgresql/grant"
	postgresqlrole "github.com/outboard-cfn/outboard/resource/postgresql/role"
	"github.com/outboard-cfn/outboard/resource/snyk/coderepositorytarget"
)

// Catalog holds every type that bootstrap and outboard serve.
var Catalog = engine.Catalog{
	// One line a type, in order.
	scenario.Type,
	mysqldatabase.Type,
	mysqlgrant.Type,
	mysqluser.Type,
	postgresqldatabase.Type,
	postgresqlgrant.Type,
	postgresqlrole.Type,
	coderepositorytarget.Type,
}
