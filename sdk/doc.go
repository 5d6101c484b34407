// Package sdk is what the author of a CloudFormation resource type imports.
//
// A vendor is a [Service]: its configuration, its client and its simulator. Each of its types is a
// [Definition]: a schema, an [Identity] and handlers that make plain calls and return plain errors.
// Outboard does the rest. It checks input against the schema, makes the Id, looks before it creates,
// recovers after a lost reply, waits out transient faults, reads back before it reports success, and
// speaks every protocol.
//
// `outboard init` writes a module with one working type. The packages below this one help:
//
//   - fault gives errors the codes that CloudFormation acts on.
//   - rest calls HTTP APIs, and writes the handlers of a plain REST type.
//   - sim simulates such APIs.
//   - typetest holds the suites that every type passes.
//   - provider serves a [Catalog] as a Lambda function or as a command.
package sdk
