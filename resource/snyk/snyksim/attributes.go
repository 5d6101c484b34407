package snyksim

import (
	"net/http"
	"regexp"
	"slices"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

var (
	criticalities = []string{"critical", "high", "medium", "low"}
	environments  = []string{"frontend", "backend", "internal", "external", "mobile", "saas", "onprem", "hosted", "distributed"}
	lifecycles    = []string{"production", "development", "sandbox"}
	frequencies   = []string{"daily", "weekly", "never"}

	tagKeyForm   = regexp.MustCompile(`^[\w-]{1,30}$`)
	tagValueForm = regexp.MustCompile(`^[\w./:?#@&+=%~-]+$`)
)

type projectPatch struct {
	Data struct {
		Type, ID   string
		Attributes *struct {
			Tags                   []Tag
			Criticality            []string `json:"business_criticality"`
			Environment, Lifecycle []string
			Frequency              *string `json:"test_frequency"`
		}
		Relationships *struct {
			Owner *struct{ Data struct{ Type, ID string } }
		}
	}
}

func (o *Org) patchProject(r *sim.Request, p *Project) sim.Reply {
	options := o.server.options
	var patch projectPatch
	if err := r.Decode(jsonAPI, &patch); err != nil {
		return badRequest("The body is invalid: %v.", err)
	}
	data := patch.Data
	if data.Type != "project" || data.ID != p.ID || data.Attributes == nil || data.Relationships == nil {
		return badRequest("The body's data needs the type project, the project's id, attributes and relationships.")
	}

	if owner := data.Relationships.Owner; owner == nil && options.PatchNeedsOwner || options.PatchNeedsOwnerID && (owner == nil || owner.Data.ID == "") {
		return badRequest("The relationship owner is required.")
	}
	if p.Type == FutureType || p.Type == secretsType && data.Attributes.Frequency != nil {
		return badRequest("A project of type %s does not take these attributes.", p.Type)
	}

	next, given := *p, data.Attributes
	if options.PatchAddsTags && given.Tags != nil {
		given.Tags = slices.Concat(p.Tags, given.Tags)
	}
	next.Tags = patched(options, p.Tags, given.Tags)
	next.Criticality = patched(options, p.Criticality, given.Criticality)
	next.Environment = patched(options, p.Environment, given.Environment)
	next.Lifecycle = patched(options, p.Lifecycle, given.Lifecycle)
	if given.Frequency != nil {
		next.Frequency = *given.Frequency
		if next.Frequency == "daily" && (p.Type == codeType || p.Type == iacType && options.NoDailyForIaC) {
			refusal := badRequest("A project of type %s cannot be tested daily.", p.Type)
			if options.DailyIs422 {
				refusal.Status = http.StatusUnprocessableEntity
			}
			if !options.DailyIgnored {
				return refusal
			}
			next.Frequency = p.Frequency
		}
	}
	if owner := data.Relationships.Owner; owner != nil {
		next.OwnerID = owner.Data.ID
		if owner.Data.Type != "user" || next.OwnerID != "" && !o.hasMember(next.OwnerID) {
			return badRequest("The owner must be a user who is a member of the organization.")
		}
	}
	if refusal := o.save(p, next); refusal.Refused() {
		return refusal
	}
	return o.getProject(r, p)
}

func patched[T comparable](options Options, old, given []T) []T {
	if given == nil && !options.PatchClearsOmitted || given != nil && len(given) == 0 && options.PatchIgnoresEmptyLists {
		return old
	}
	var distinct []T
	// Snyk promises no order, so the one given is not kept.
	for _, item := range slices.Backward(given) {
		if !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	return distinct
}

func (o *Org) hasMember(id string) bool {
	return id == MemberID || id == OtherMemberID || o.server.anyID && uuidForm.MatchString(id)
}

// save replaces p with next, unless any part of next is invalid.
func (o *Org) save(p *Project, next Project) sim.Reply {
	for _, attribute := range []struct{ values, allowed []string }{
		{next.Criticality, criticalities}, {next.Environment, environments},
		{next.Lifecycle, lifecycles}, {[]string{next.Frequency}, frequencies},
	} {
		for _, value := range attribute.values {
			if !slices.Contains(attribute.allowed, value) {
				return badRequest("The value %q is not one of %v.", value, attribute.allowed)
			}
		}
	}
	longest := 256
	if o.server.options.ShortTagValues {
		longest = 50
	}
	for _, tag := range next.Tags {
		if !tagKeyForm.MatchString(tag.Key) || !tagValueForm.MatchString(tag.Value) || len(tag.Value) > longest {
			return badRequest("The tag %q with the value %q is invalid.", tag.Key, tag.Value)
		}
	}
	if o.server.options.FewTags && len(next.Tags) > 10 {
		return badRequest("A project may have at most 10 tags.")
	}
	*p = next
	return sim.Reply{}
}

// tagCall guards one of v1's tag calls.
func tagCall(handler func(*Org, *sim.Request, *Project) sim.Reply) orgHandler {
	return func(o *Org, r *sim.Request) sim.Reply {
		if o.server.options.TagCallsNeedGroupAdmin {
			return sim.Refuse(http.StatusForbidden, "You do not have permission to perform this action.")
		}
		return onProject(handler)(o, r)
	}
}

func (o *Org) addTag(r *sim.Request, p *Project) sim.Reply {
	var tag Tag
	if r.Decode("application/json", &tag) != nil {
		return invalidParameter()
	}
	if slices.Contains(p.Tags, tag) {
		return sim.Refuse(http.StatusUnprocessableEntity, "The tag is already applied to the project.")
	}
	next := *p
	next.Tags = append(slices.Clone(p.Tags), tag)
	if refusal := o.save(p, next); refusal.Refused() {
		return refusal
	}
	return sim.OK(sim.Object{"tags": p.Tags})
}

func (o *Org) removeTag(r *sim.Request, p *Project) sim.Reply {
	var tag Tag
	if r.Decode("application/json", &tag) != nil {
		return invalidParameter()
	}
	i := slices.Index(p.Tags, tag)
	if i < 0 {
		return sim.Refuse(http.StatusUnprocessableEntity, "The tag is not applied to the project.")
	}
	p.Tags = slices.Delete(p.Tags, i, i+1)
	return sim.OK(sim.Object{"tags": p.Tags})
}

// applyAttributes is the one call for which Snyk documents that omitted lists stay and [] clears.
func (o *Org) applyAttributes(r *sim.Request, p *Project) sim.Reply {
	var given struct{ Criticality, Environment, Lifecycle []string }
	if r.Decode("application/json", &given) != nil {
		return invalidParameter()
	}
	next := *p
	next.Criticality = patched(Options{}, p.Criticality, given.Criticality)
	next.Environment = patched(Options{}, p.Environment, given.Environment)
	next.Lifecycle = patched(Options{}, p.Lifecycle, given.Lifecycle)
	if refusal := o.save(p, next); refusal.Refused() {
		return refusal
	}
	return sim.OK(sim.Object{"attributes": sim.Object{
		"criticality": orEmpty(p.Criticality), "environment": orEmpty(p.Environment), "lifecycle": orEmpty(p.Lifecycle),
	}})
}
