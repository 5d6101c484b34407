package customdb

import (
	"slices"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// staysPut reports whether an Update leaves the resource with the database that its id stands for.
// A rollback looks like any other Update, so the id and the server count for more than the previous
// properties, which may never have applied.
func (s *survey) staysPut() bool {
	desired, previous := s.desired, s.previous
	named := desired.describedBy(s.ID) || desired.mightHaveBeen(s.ID) && s.hasReceipt(desired.DBName)
	if _, ours := parseID(s.ID); !ours && !named && !previous.isOldStyle(s.ID) && !s.previousHasReceipt() {
		s.refuse(fault.NotFound, "the physical id %q is neither Outboard's nor <DBName> or <DBName>-<DBUser>, so it is not known which database "+
			"to update: undo this update, or declare the resource under a new logical id and with a DBName that is free", s.ID)
	}
	switch {
	case desired.place() == previous.place():
		return true
	case !s.hasDatabase(desired.DBName):
		// Made again on the same server, a lost database would be what the clean-up drops.
		return desired.DBName == previous.DBName && s.sameServer()
	case desired.DBName != previous.DBName:
		return named
	case named && (!desired.isOldStyle(s.ID) || desired.DBUser == ""):
		// An old-style id says nothing of the server, so it needs more evidence where there can be any.
		return true
	default:
		// A copy counts too, such as a restored snapshot. The original must get no Delete, which a replica would repeat.
		return s.sameServer() || s.proven()
	}
}

// stepsToCreate is also for a replacement, which has previous properties.
func (s *survey) stepsToCreate() (steps []step) {
	desired, previous := s.desired, s.previous
	replaces := previous.DBName != ""
	keepsUser := replaces && desired.DBUser == previous.DBUser && desired.DBName != previous.DBName &&
		s.holdsAll(previous.DBUser, previous.DBName) && s.hasDatabase(previous.DBName)

	switch {
	case !s.hasDatabase(desired.DBName):
		steps = []step{{engine.Create, theDatabase}}
	case keepsUser && s.holdsAll(desired.DBUser, desired.DBName), replaces && s.proven():
		keepsUser = true // It goes back to the database that it had replaced.
	default:
		s.refuse(fault.AlreadyExists, "%s already has a database %q; it was left untouched. Choose another DBName", desired.RDSEndpoint, desired.DBName)
	}
	return append(steps, s.stepsForUser(func() bool { return keepsUser })...)
}

// stepsForUser brings about the desired user. One that exists must be ours.
func (s *survey) stepsForUser(ours func() bool) []step {
	user, database := s.desired.DBUser, s.desired.DBName
	switch {
	case user == "":
		return nil
	case !s.hasUser(user):
		return []step{{engine.Create, theUser}, {engine.Create, theGrant}}
	case !ours():
		s.refuse(fault.AlreadyExists, "%s already has a user %s; it was left untouched. Choose another DBUser", s.desired.RDSEndpoint, accountOf(user))
		return nil
	case s.holdsAny(user, database):
		return []step{{engine.Update, theGrant}, {engine.Update, theUser}}
	default:
		return []step{{engine.Create, theGrant}, {engine.Update, theUser}}
	}
}

func (s *survey) stepsToUpdate() (steps []step) {
	desired, former, database := s.desired, s.previous.DBUser, s.desired.DBName
	if !s.hasDatabase(database) {
		s.refuse(fault.NotFound, "%s has no database %q any more: create it again, or declare the resource under a new logical id", desired.RDSEndpoint, database)
	}
	steps = s.stepsForUser(func() bool {
		rollsBack := former != "" && !s.holdsAny(former, database) && s.holdsAll(desired.DBUser, database)
		return desired.DBUser == former || desired.isPair(s.ID) || rollsBack ||
			s.proven() || s.servesAnother(desired.DBUser) && s.logsIn(desired)
	})

	described, recorded := desired.describedBy(s.ID), s.hasReceipt(database)
	if !described && !recorded {
		steps = append(steps, step{engine.Create, theReceipt})
	}
	if former != "" && former != desired.DBUser && s.isFormerUser(slices.Contains(steps, step{engine.Create, theUser})) {
		steps = append(steps, s.release(former, theFormerUser, theFormerGrant))
	}
	if described && recorded {
		steps = append(steps, step{engine.Delete, theReceipt})
	}
	return steps
}

// isFormerUser tells the user that the resource had from a stranger whose name made an Update fail,
// and which that Update's rollback now brings as the previous one.
func (s *survey) isFormerUser(makesNewUser bool) bool {
	former, database := s.previous.DBUser, s.desired.DBName
	if makesNewUser {
		return s.holdsAny(former, database) // Such a rollback would find its own user still there.
	}
	if !s.holdsAll(former, database) {
		return false
	}
	// The password behind a reference is no longer known.
	return s.logsIn(s.previous) || s.desired.DBUser == "" && dynref.Contains(s.previous.DBPassword)
}

// release drops a user, which takes its grants along, or only its grant if another database needs it.
func (s *survey) release(name string, user, grant part) step {
	if s.servesAnother(name) {
		return step{engine.Delete, grant}
	}
	return step{engine.Delete, user}
}

// stepsToDelete also reports whether they aim at the id's database instead of that of the properties.
func (s *survey) stepsToDelete() (steps []step, byID bool) {
	recorded := !s.desired.describedBy(s.ID) && s.desired.mightHaveBeen(s.ID) && s.hasReceipt(s.desired.DBName)
	if !s.desired.describedBy(s.ID) && !recorded {
		if byID = s.aimByID(); !byID {
			s.refuse(fault.NotFound, "the physical id %q does not stand for the database %q", s.ID, s.desired.DBName)
		}
	}
	if s.desired.isBare(s.ID) && !s.scriptSucceeded() {
		s.refuse(fault.NotFound, "the physical id %q may be that of a Create which failed, since %s does not have ALL on that database "+
			"or does not log in with DBPassword. If the database is this stack's, drop it by hand", s.ID, accountOf(s.desired.DBUser))
	}
	if s.Successor == s.desired.place().id() {
		s.refuse(fault.NotFound, "the stack goes on using the database %q", s.desired.DBName)
	}

	// The database goes first, so that a refusal to drop its tables leaves the application its login.
	steps = []step{{engine.Delete, theDatabase}}
	if user := s.desired.DBUser; user != "" && user != s.desired.RDSUser && (s.holdsAny(user, s.desired.DBName) || !byID && len(s.otherGrants(user)) == 0) {
		steps = append(steps, s.release(user, theUser, theGrant))
	}
	if recorded {
		steps = append(steps, step{engine.Delete, theReceipt})
	}
	return steps, byID
}

// scriptSucceeded looks for the work of the script that answered with the bare DBName, as it also does
// when the name is taken. Without a user there is nothing to see, and only the tables protect it.
func (s *survey) scriptSucceeded() bool {
	desired := s.desired
	// No script knows ForceDelete, so that came with an Update. After a replacement, the password may be another.
	return desired.DBUser == "" || desired.DBUser == desired.RDSUser || s.holdsAll(desired.DBUser, desired.DBName) &&
		(desired.ForceDelete || desired.DBPassword == "" || s.logsIn(desired) || s.servesAnother(desired.DBUser))
}

// aimByID points a Delete that came with its successor's properties at its own database, and reports
// whether the id names one. That successor's ForceDelete says nothing about it.
func (r *request) aimByID() bool {
	was, ok := parseID(r.ID)
	if ok {
		r.desired.RDSEndpoint, r.desired.DBName, r.desired.ForceDelete = was.endpoint, was.name, false
	}
	return ok
}
