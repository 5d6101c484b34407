package gremlinsim

// Options holds a switch for each point on which Gremlin's document is silent, or disagrees with
// recorded replies. The zero value follows the recordings. sim.Switches enumerates the others.
type Options struct {
	// CamelCase spells keys as the document does. Keys in the other spelling are always ignored.
	CamelCase bool
	// TagsBesideAttrs keeps a strategy's tags at its top instead of in attrs.
	TagsBesideAttrs bool
	// ShareOnlyInSampling shows an attack's percentage or count only in its attack configuration.
	ShareOnlyInSampling bool
	// DefaultArguments gives an attack those of its kind's default flags that it lacks.
	DefaultArguments bool
	// EmptyTextsOmitted leaves an empty hypothesis or description out of replies.
	EmptyTextsOmitted bool
	// QuotedID puts a new scenario's id in quotes, with a line break.
	QuotedID bool

	// PublishedAtOnce lists a new scenario as runnable instead of as a draft.
	PublishedAtOnce bool
	// DraftsAlsoRunnable shows drafts in both lists.
	DraftsAlsoRunnable bool
	// ListsLag keeps a new scenario out of the lists for three seconds.
	ListsLag bool
	// WholeSeconds gives creation times without milliseconds.
	WholeSeconds bool
	// UniqueNames400 refuses a name that is in use with 400.
	UniqueNames400 bool
	// UniqueNames409 refuses it with 409.
	UniqueNames409 bool

	// PutClearsOmitted empties what a PUT leaves out.
	PutClearsOmitted bool
	// DeleteIs204 answers a delete with 204 instead of 200.
	DeleteIs204 bool
	// DeleteArchives makes a delete do no more than archive.
	DeleteArchives bool
	// ScheduledIsUndeletable refuses to delete a scheduled scenario, as it does a shared one.
	ScheduledIsUndeletable bool
	// ArchivedKeepsState leaves an archived scenario's state as it was, instead of ARCHIVED.
	ArchivedKeepsState bool
	// ArchivedIs404 hides an archived scenario from a read by id.
	ArchivedIs404 bool
	// RetryAfter adds that header to a 429.
	RetryAfter bool
}
