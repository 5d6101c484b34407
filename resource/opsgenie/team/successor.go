package team

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/outboard-cfn/outboard/resource/opsgenie"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// successor keeps a team in Atlassian's Teams API, and has Operations turned on for it.
type successor struct{ *opsgenie.Client }

type platformTeam struct {
	ID          *string `json:"teamId,omitzero"`
	Name        *string `json:"displayName,omitzero"`
	Description *string `json:"description,omitzero"`
	Type        string  `json:"teamType,omitzero"`
	Site        string  `json:"siteId,omitzero"`
}

func (t platformTeam) model() *Model {
	return &Model{TeamId: t.ID, Name: t.Name, Description: new(sdk.Value(t.Description)), Members: []Member{}}
}

type account struct {
	ID string `json:"accountId"`
}

func (s successor) call(ctx context.Context, method string, body, reply any, path ...string) error {
	_, err := s.Teams.Do(ctx, rest.Request{
		Method: method, Path: append([]string{"teams"}, path...), Query: url.Values{"siteId": {s.SiteID}}, Body: body,
		Codes: map[int]fault.Code{http.StatusNotFound: map[bool]fault.Code{true: fault.NotFound}[len(path) > 0]},
	}, reply)
	return err
}

func admins(members []Member) []string {
	return idsOf(slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return sdk.Value(m.Role) != "admin" }))
}

// check is asked before a Create. A later change has checkMembers alone.
func (successor) check(change *sdk.Change[Model]) error {
	if len(admins(change.Desired.Members)) == 0 {
		return fault.New(fault.InvalidRequest, "Members: Opsgenie's successor needs an admin to make a team: give a member Role: admin")
	}
	return checkMembers(change.Desired.Members)
}

// checkMembers knows Opsgenie's ids, which are UUIDs, from Atlassian's, which are not.
func checkMembers(members []Member) error {
	uuid := regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	if i := slices.IndexFunc(idsOf(members), uuid.MatchString); i >= 0 {
		return fault.New(fault.InvalidRequest, "Members[%d].UserId: is an Opsgenie id, and those changed when the account migrated: "+
			"write the person's Atlassian account id. Nobody was removed", i)
	}
	return nil
}

func (s successor) create(ctx context.Context, change *sdk.Change[Model]) error {
	var made platformTeam
	body := platformTeam{Name: change.Desired.Name, Description: change.Desired.Description, Type: "MEMBER_INVITE", Site: s.SiteID}
	if err := s.call(ctx, http.MethodPost, body, &made); err != nil || made.ID == nil {
		return err
	}
	change.Desired.TeamId = made.ID
	return sdk.Wait(0, "made; adding its members")
}

func (s successor) read(ctx context.Context, id string) (*Model, error) {
	var t platformTeam
	if err := s.call(ctx, http.MethodGet, nil, &t, id); err != nil {
		return nil, err
	}
	m := t.model()
	for query := (map[string]any{"first": 50}); ; {
		var page struct {
			Results  []account
			PageInfo struct {
				HasNextPage bool
				EndCursor   string
			}
		}
		if err := s.call(ctx, http.MethodPost, query, &page, id, "members"); err != nil {
			return nil, err
		}
		for _, member := range page.Results {
			m.Members = append(m.Members, Member{UserId: &member.ID})
		}
		if !page.PageInfo.HasNextPage || query["after"] == page.PageInfo.EndCursor {
			return m, nil
		}
		query["after"] = page.PageInfo.EndCursor
	}
}

// update also ends a Create. The person who made the team is in it, and goes last unless declared.
func (s successor) update(ctx context.Context, change *sdk.Change[Model]) error {
	live, err := change.Live(ctx)
	if err = cmp.Or(err, checkMembers(change.Desired.Members)); err != nil {
		return err
	}
	before, after := change.Merge(live.Model)
	id := *after.TeamId
	enabled, err := s.isEnabled(ctx, id)
	if err == nil && enabled {
		err = checkRoles(change)
	}
	if err == nil && (*before.Name != *after.Name || *before.Description != *after.Description) {
		err = s.call(ctx, http.MethodPatch, platformTeam{Name: after.Name, Description: after.Description}, nil, id)
	}
	if err == nil {
		err = s.changeMembers(ctx, id, "add", lacking(after.Members, before.Members))
	}
	if err == nil && !enabled {
		err = s.enable(ctx, change)
	}
	if err == nil {
		err = s.changeMembers(ctx, id, "remove", lacking(before.Members, after.Members))
	}
	if slices.ContainsFunc(change.Desired.Members, func(m Member) bool { return m.Role != nil }) {
		change.Unobservable("Members")
	}
	return err
}

// checkRoles refuses to make an admin or to unmake one. Ids change at the migration, so then it can only count them.
func checkRoles(change *sdk.Change[Model]) error {
	was, now := admins(change.Previous.Members), admins(change.Desired.Members)
	demoted := slices.ContainsFunc(change.Desired.Members, func(m Member) bool { return sdk.Value(m.Role) == "user" && slices.Contains(was, *m.UserId) })
	promoted := slices.ContainsFunc(now, func(id string) bool { return !slices.Contains(was, id) })
	if checkMembers(change.Previous.Members) != nil {
		promoted = len(now) > len(was)
	}
	if demoted || promoted {
		return fault.New(fault.InvalidRequest, "Members: a Role cannot change on Opsgenie's successor: change it in Atlassian's app, and leave Role out of the template")
	}
	return nil
}

func (s successor) changeMembers(ctx context.Context, id, verb string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	var accounts []account
	for _, id := range ids {
		accounts = append(accounts, account{id})
	}
	// A success can carry errors.
	var reply struct {
		Errors []struct{ AccountID, Message string }
	}
	if err := s.call(ctx, http.MethodPost, map[string]any{"members": accounts}, &reply, id, "members", verb); err != nil || len(reply.Errors) == 0 {
		return err
	}
	return fault.New(fault.InvalidRequest, "Members: Atlassian would not %s %s", verb, s.Quote(reply.Errors[0].AccountID+": "+reply.Errors[0].Message))
}

func (s successor) isEnabled(ctx context.Context, id string) (bool, error) {
	var known []platformTeam
	_, err := s.Do(ctx, rest.Request{Path: []string{"v1", "teams"}, Envelope: "platformTeams"}, &known)
	return slices.ContainsFunc(known, func(t platformTeam) bool { return sdk.Value(t.ID) == id }), err
}

// enable returns nil once Operations is on for the team.
func (s successor) enable(ctx context.Context, change *sdk.Change[Model]) error {
	var progress struct {
		Request string `json:"request,omitzero"`
	}
	if err := cmp.Or(change.Resume(&progress), s.check(change)); err != nil {
		return err
	}
	var reply struct{ RequestID, Status string }
	request := rest.Request{Path: []string{"v1", "teams", *change.Desired.TeamId, "requests", progress.Request}}
	if progress.Request == "" {
		request.Method, request.Path = http.MethodPost, append(request.Path[:3], "enable-ops")
		request.Body = map[string]any{"adminAccountIds": admins(change.Desired.Members)}
	}
	request.Codes = map[int]fault.Code{http.StatusNotFound: fault.ResourceConflict} // It learns of a new team late.
	switch _, err := s.Do(ctx, request, &reply); {
	case fault.Is(err, fault.AlreadyExists), reply.Status == "successful":
		return nil
	case err != nil:
		return err
	case reply.Status == "failed":
		return fault.New(fault.GeneralServiceException, "Atlassian failed to turn Operations on for the team (request %s)", s.Quote(progress.Request))
	}
	progress.Request = cmp.Or(progress.Request, reply.RequestID)
	return sdk.Wait(2*time.Second, "turning Operations on for the team")
}

func (s successor) remove(ctx context.Context, id string) error {
	return s.call(ctx, http.MethodDelete, nil, nil, id)
}

func (s successor) list(ctx context.Context, token string) (objects []sdk.Object[Model], _ string, _ error) {
	request := rest.Request{Path: []string{"teams"}, Query: url.Values{"siteId": {s.SiteID}}, Envelope: "entities"}
	page, next, err := rest.Page[platformTeam](ctx, s.Teams, request, rest.ByCursor("cursor", "cursor"), token)
	for _, t := range page {
		objects = append(objects, sdk.Object[Model]{Model: t.model()})
	}
	return objects, next, err
}
