package snyksim

// Options holds a switch for each point on which Snyk's documents are silent or disagree. The zero
// value is the likeliest Snyk. sim.Switches enumerates the others.
type Options struct {
	// NextWithRESTPrefix starts links.next with /rest/orgs instead of /orgs.
	NextWithRESTPrefix bool
	// NextAsObject spells links as {"href": ...}.
	NextAsObject bool
	// NextOnLastPage gives the last page a next link, to an empty page whose next is itself.
	NextOnLastPage bool
	// RetryAfterSeconds adds Retry-After to a 429.
	RetryAfterSeconds bool
	// RetryAfterDate adds Retry-After to a 429, as a date.
	RetryAfterDate bool
	// RateLimitReset adds X-RateLimit-Reset, in seconds, to a 429.
	RateLimitReset bool
	// ErrorRefs gives v1 errors an errorRef in place of their error key.
	ErrorRefs bool

	// NameFilterByPrefix matches display_name at the start instead of anywhere.
	NameFilterByPrefix bool
	// NameFilterCaseSensitive makes display_name tell upper from lower case.
	NameFilterCaseSensitive bool
	// URLFilterBySubstring matches url anywhere instead of exactly.
	URLFilterBySubstring bool
	// NullURLs leaves every target without a url.
	NullURLs bool
	// GitSuffix ends the names of Azure Repos targets in ".git".
	GitSuffix bool
	// BranchSuffix ends a target's name in "(branch)", after its first import.
	BranchSuffix bool
	// TargetPerBranch gives each branch a target of its own, with that suffix.
	TargetPerBranch bool
	// SubgroupsDropped names GitLab's group/subgroup/repo as group/repo.
	SubgroupsDropped bool
	// SlugsAsNames names a Bitbucket Server target by project key and slug, whatever name the import gave.
	SlugsAsNames bool

	// AppsRefuseServiceAccounts makes the GitHub apps answer a service account's import with 401, as github does.
	AppsRefuseServiceAccounts bool
	// OtherBranchesRefused answers 400 to the import of a branch that is not the default.
	OtherBranchesRefused bool
	// OtherBranchesReplaced imports the default branch, whichever was asked for.
	OtherBranchesReplaced bool
	// RefusalsAre400 refuses a missing repository or bad SCM credentials with 400 instead of 404 and 401.
	RefusalsAre400 bool
	// RefusalLeavesTarget leaves an empty target behind such a refusal.
	RefusalLeavesTarget bool
	// ExclusionsCoverIaC applies exclusionGlobs to infrastructure files too.
	ExclusionsCoverIaC bool
	// TargetAppearsLate makes the target with its first project, or at the job's end, instead of at once.
	TargetAppearsLate bool

	// SeparateJobs gives each import a job, instead of adding it to the integration's pending one.
	SeparateJobs bool
	// FreshJobs404 denies a job during its first two seconds.
	FreshJobs404 bool
	// FreshJobs422 answers 422 for a job during its first two seconds.
	FreshJobs422 bool
	// JobsForgotten denies a job from the moment that it ends.
	JobsForgotten bool
	// LogsTruncated cuts each log after its first project.
	LogsTruncated bool
	// LogsOmitProjectIDs leaves only projectUrl to tell a project's id.
	LogsOmitProjectIDs bool
	// LogsOmitFailedFiles leaves targetFile out of a failed entry.
	LogsOmitFailedFiles bool

	// ReimportMakesTarget makes a second target of the same name when a branch is imported again.
	ReimportMakesTarget bool
	// ReimportResetsProjects gives surviving projects new ids and default settings.
	ReimportResetsProjects bool
	// ReimportPrunes deletes the branch's projects that the new import does not cover.
	ReimportPrunes bool
	// ReimportConflicts answers 409 while the same branch is being imported.
	ReimportConflicts bool
	// DeleteLags keeps a deleted target readable for three seconds.
	DeleteLags bool
	// ImportRevivesTarget lets a running import make its deleted target again, instead of aborting.
	ImportRevivesTarget bool
	// SyncCopiesSettings gives a project that content sync adds the settings of its branch's first.
	SyncCopiesSettings bool
	// SyncRevivesBranches has content sync fill a branch again whose projects were all deleted.
	SyncRevivesBranches bool

	// PatchAddsTags adds a PATCH's tags to the project's, so only v1 can remove one.
	PatchAddsTags bool
	// PatchIgnoresEmptyLists takes [] in a PATCH for absent, so only v1 can clear a list.
	PatchIgnoresEmptyLists bool
	// PatchClearsOmitted empties the lists that a PATCH does not name.
	PatchClearsOmitted bool
	// PatchNeedsOwner refuses a PATCH without the owner relationship, whose id may be null.
	PatchNeedsOwner bool
	// PatchNeedsOwnerID refuses a PATCH that names no user as the owner.
	PatchNeedsOwnerID bool
	// TagCallsNeedGroupAdmin answers 403 to v1's tag calls, as no credential here has that role.
	TagCallsNeedGroupAdmin bool
	// FewTags limits a project to 10 tags.
	FewTags bool
	// ShortTagValues limits a tag's value to 50 characters instead of 256.
	ShortTagValues bool
	// NoDailyForIaC treats infrastructure projects as Code projects are: daily is not on offer.
	NoDailyForIaC bool
	// DailyIs422 refuses daily, where it is not on offer, with 422 instead of 400.
	DailyIs422 bool
	// DailyIgnored accepts daily, where it is not on offer, and leaves the frequency as it was.
	DailyIgnored bool
	// RepeatedActivationFails answers 422 to activating an active project or deactivating an inactive one.
	RepeatedActivationFails bool
	// SettingsAsStrings returns the nested v1 settings as JSON inside strings.
	SettingsAsStrings bool
	// SettingsRefusedForCode answers 400 to pull request settings on Code and infrastructure projects.
	SettingsRefusedForCode bool
	// SettingsIgnoredForCode accepts such settings and keeps none.
	SettingsIgnoredForCode bool
}
