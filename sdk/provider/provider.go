// Package provider turns a catalogue of types into a program. Each function is all that a main
// function needs.
package provider

import (
	"github.com/outboard-cfn/outboard/internal/cli"
	"github.com/outboard-cfn/outboard/internal/protocol/function"
	"github.com/outboard-cfn/outboard/sdk"
)

// Lambda serves the types as a Lambda function: in the CloudFormation registry, as custom resources,
// and as the far end of a relay. It never returns.
func Lambda(catalog sdk.Catalog) { function.Start(catalog) }

// Command runs the outboard command for the types, with the process's arguments, and exits.
func Command(catalog sdk.Catalog) { cli.Main(catalog) }
