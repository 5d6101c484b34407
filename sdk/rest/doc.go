// Package rest calls a vendor's HTTP API, and writes the handlers of a plain REST type.
//
// A [Client] makes single requests and turns whatever goes wrong into a coded fault. It bounds each
// request in time and size, follows no redirect, and sends credentials only to the configured host.
// It neither waits nor retries, because Outboard does both around each handler.
//
// A [Resource] describes a collection and maps its objects to a model and back. [Define] makes a
// type of it, in which any handler can be replaced.
package rest
