// Package resource lists Outboard's resource types. Each lives in a folder of its own below this one.
package resource

import (
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/resource/gremlin/scenario"
	"github.com/outboard-cfn/outboard/resource/snyk/coderepositorytarget"
)

// Catalog holds every type that bootstrap and outboard serve.
var Catalog = engine.Catalog{
	// One line a type, in order.
	scenario.Type,
	coderepositorytarget.Type,
}
