// Package custom serves every resource type as a Lambda-backed custom resource. That protocol has
// no callbacks and no Read, delivers requests more than once and does not say which of them are
// rollbacks; the package makes up for that, and leaves the life cycle itself to the engine.
//
// # Records, operations and runs
//
// An operation is one request, however often it is delivered. A record holds the latest operations
// of one resource, and is one item of the Ledger. A run is one invocation's work on an operation. It
// alternates between a checkpoint, which saves the work and renews the run's lease, and a step, which
// is one call of the Type. A run without the lease only watches. Near the function's time limit the
// holder hands over to a new invocation. The first answer to be stored is the one that all runs send.
// The run keeps the time, its lease speaks to the ledger, and its job calls the Type and changes phase.
//
// # Phases
//
// Every operation starts out waiting for the earlier ones that it overtakes. It then clears away any
// orphan, which is an earlier operation whose object the stack has no id for, and does its own work:
//
//	Create  waiting → creating
//	Update  waiting → [finishing] → [sweeping] → planning → updating, restoring or creating → [undoing]
//	Delete  waiting → deleting, or for an orphan [finishing] → sweeping
//
// The way out of waiting is in orphan.go. An Update is planned in steps.go, and phases.go says what
// follows each phase.
package custom
