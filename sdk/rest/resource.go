package rest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Resource describes the objects of one collection, which the API sends and takes as Wire. Its
// methods are a type's handlers. Paths are written as for [RequestFor].
type Resource[Model, Wire any] struct {
	// Collection takes POST and GET, as in "/spaces/{SpaceId}/pages".
	Collection string
	// Item takes GET, DELETE and updates, as in "/spaces/{SpaceId}/pages/{PageId}".
	Item string

	// ToWire maps a model, in which any property may be nil. Give Wire pointer fields tagged omitzero,
	// so that nil is left out while "", false, 0 and an empty list are sent.
	ToWire func(m *Model) Wire
	// FromWire maps an object that was read, listed or made. It need not set the parents.
	FromWire func(w Wire) *Model

	// The rest is optional.

	// Listing takes the place of Collection in a GET, as in "/spaces/{SpaceId}/pages?limit=100".
	Listing string
	// Search is a listing that is narrowed to the name, as in "/spaces/{SpaceId}/pages?title={Title}".
	// It need not match exactly. Without it, a Create whose id the vendor chooses reads every page.
	Search string
	Paging Paging

	// RequestEnvelope is the member that a request's object is wrapped in, ReplyEnvelope the one that
	// holds a reply's object, and ListEnvelope the one that holds a list's items.
	RequestEnvelope, ReplyEnvelope, ListEnvelope string
	// Form sends forms instead of JSON.
	Form bool

	// UpdateMethod is PATCH if it is empty, or PUT for the kind sdk.Upsert.
	UpdateMethod string
	// SendsAll is for an API whose updates clear what they leave out. Without it an update sends only
	// the members that differ, and null for those that are gone.
	SendsAll bool
	// Always names the members that each update must have, even where they are the same.
	Always []string
	// Keep copies into an update what the live object has and no property covers.
	Keep func(update *Wire, live Wire)

	// Created returns when the vendor made an object. See sdk.Object.
	Created func(w Wire) time.Time
}

// Caller is a service's client: a [Client], or a struct that embeds one.
type Caller interface{ REST() *Client }

// Define is sdk.Define with the resource's methods in place of the handlers that definition lacks.
func Define[Config any, C Caller, Model, Wire any](service *sdk.Service[Config, C], r Resource[Model, Wire], definition sdk.Definition[C, Model]) *sdk.Type {
	create := r.Create
	if definition.Identity.Kind == sdk.Upsert {
		r.UpdateMethod = cmp.Or(r.UpdateMethod, http.MethodPut)
		create = r.Put
	}
	supply(&definition.Create, create)
	supply(&definition.Update, r.Update)
	supply(&definition.Delete, r.Delete)
	if definition.Read == nil {
		definition.Read = func(ctx context.Context, c C, key *Model) (sdk.Object[Model], error) {
			return r.Read(ctx, c.REST(), key)
		}
	}
	if definition.List == nil {
		definition.List = func(ctx context.Context, c C, filter *Model, token string) ([]sdk.Object[Model], string, error) {
			return r.List(ctx, c.REST(), filter, token)
		}
	}
	if kind := definition.Identity.Kind; definition.Find == nil && r.Search != "" && (kind == sdk.Stamped || kind == sdk.UniqueName) {
		definition.Find = func(ctx context.Context, c C, m *Model) ([]sdk.Object[Model], error) { return r.Find(ctx, c.REST(), m) }
	}
	return sdk.Define(service, definition)
}

func supply[C Caller, Model any](handler *func(context.Context, C, *sdk.Change[Model]) error, method func(context.Context, *Client, *sdk.Change[Model]) error) {
	if *handler == nil {
		*handler = func(ctx context.Context, c C, change *sdk.Change[Model]) error { return method(ctx, c.REST(), change) }
	}
}

// Create posts the object to the collection, and takes the parts of Item that it lacks from the reply.
// A 409 is fault.AlreadyExists.
func (r Resource[Model, Wire]) Create(ctx context.Context, c *Client, change *sdk.Change[Model]) error {
	var reply string
	if err := r.write(ctx, c, http.MethodPost, r.Collection, change.Desired, r.ToWire(change.Desired), &reply); err != nil {
		return err
	}
	var made Wire
	if !decode(member([]byte(reply), r.ReplyEnvelope), &made) {
		return nil // Outboard finds the object as it does after a lost reply.
	}
	values, err := members(r.FromWire(made))
	if err != nil {
		return err
	}
	maps.DeleteFunc(values, func(name string, _ any) bool { return !strings.Contains(r.Item, "{"+name+"}") })
	declared, err := members(change.Desired)
	if err != nil {
		return err
	}
	maps.DeleteFunc(values, func(name string, _ any) bool { return declared[name] != nil })
	return jsonvalue.Convert(values, change.Desired)
}

// Put is the Create of an upsert: it sends the whole object to its own address.
func (r Resource[Model, Wire]) Put(ctx context.Context, c *Client, change *sdk.Change[Model]) error {
	err := r.write(ctx, c, cmp.Or(r.UpdateMethod, http.MethodPut), r.Item, change.Desired, r.ToWire(change.Desired), nil)
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.InvalidRequest, "%w. Make what it belongs to first", err)
	}
	return err
}

// Read gets the object. A 404 is fault.NotFound.
func (r Resource[Model, Wire]) Read(ctx context.Context, c *Client, key *Model) (sdk.Object[Model], error) {
	request, err := r.request(http.MethodGet, r.Item, key)
	if err != nil {
		return sdk.Object[Model]{}, err
	}
	var live Wire
	request.Envelope = r.ReplyEnvelope
	if _, err := c.Do(ctx, request, &live); err != nil {
		return sdk.Object[Model]{}, err
	}
	return r.Object(live), nil
}

// Object returns what a Read or List of your own should for an object of the API's.
func (r Resource[Model, Wire]) Object(w Wire) sdk.Object[Model] {
	object := sdk.Object[Model]{Model: r.FromWire(w), Document: w}
	if r.Created != nil {
		object.Created = r.Created(w)
	}
	return object
}

// Update compares the object with what it should be, and writes only if they differ.
func (r Resource[Model, Wire]) Update(ctx context.Context, c *Client, change *sdk.Change[Model]) error {
	live, err := change.Live(ctx)
	if err != nil {
		return err
	}
	toMembers := func(m *Model) (map[string]any, error) {
		w := r.ToWire(m)
		if document, ok := live.Document.(Wire); ok && r.Keep != nil {
			r.Keep(&w, document)
		}
		return members(w)
	}
	was, now := change.Merge(live.Model)
	before, errBefore := toMembers(was)
	after, errAfter := toMembers(now)
	changed := difference(before, after)
	if err := errors.Join(errBefore, errAfter); err != nil || len(changed) == 0 {
		return err
	}
	if r.SendsAll {
		changed = after
	}
	maps.Copy(changed, jsonvalue.Only(after, r.Always...))
	return r.write(ctx, c, cmp.Or(r.UpdateMethod, http.MethodPatch), r.Item, change.Desired, changed, nil)
}

// difference returns the top-level members that differ. Each is whole, since APIs disagree on
// whether they merge nested objects.
func difference(before, after map[string]any) map[string]any {
	changed := map[string]any{}
	for _, object := range []map[string]any{before, after} {
		for name := range object {
			if !reflect.DeepEqual(before[name], after[name]) {
				changed[name] = after[name]
			}
		}
	}
	return changed
}

// Delete deletes the object. A 404 is fault.NotFound.
func (r Resource[Model, Wire]) Delete(ctx context.Context, c *Client, change *sdk.Change[Model]) error {
	request, err := r.request(http.MethodDelete, r.Item, change.Desired)
	if err == nil {
		_, err = c.Do(ctx, request, nil)
	}
	return err
}

// List gets a page of the collection.
func (r Resource[Model, Wire]) List(ctx context.Context, c *Client, filter *Model, token string) ([]sdk.Object[Model], string, error) {
	request, err := r.request(http.MethodGet, cmp.Or(r.Listing, r.Collection), filter)
	if err != nil {
		return nil, "", err
	}
	request.Envelope = r.ListEnvelope
	items, next, err := Page[Wire](ctx, c, request, r.Paging, token)
	objects := make([]sdk.Object[Model], len(items))
	for i, item := range items {
		objects[i] = r.Object(item)
	}
	return objects, next, err
}

// Find gets every page of Search.
func (r Resource[Model, Wire]) Find(ctx context.Context, c *Client, m *Model) (objects []sdk.Object[Model], err error) {
	request, err := r.request(http.MethodGet, r.Search, m)
	if err != nil {
		return nil, err
	}
	request.Envelope = r.ListEnvelope
	for item, err := range All[Wire](ctx, c, request, r.Paging, "") {
		if err != nil {
			return nil, err
		}
		objects = append(objects, r.Object(item))
	}
	return objects, nil
}

func (r Resource[Model, Wire]) request(method, path string, m *Model) (Request, error) {
	if r.Collection == "" && r.Listing == "" || r.Item == "" || r.ToWire == nil || r.FromWire == nil {
		return Request{}, fault.New(fault.InternalFailure, "a rest.Resource needs Collection, Item, ToWire and FromWire; set them all")
	}
	request, err := RequestFor(method, path, m)
	if request.Codes = map[int]fault.Code{}; path == r.Item {
		request.Codes[http.StatusNotFound] = fault.NotFound
	} else if method == http.MethodPost {
		request.Codes[http.StatusConflict] = fault.AlreadyExists
	}
	return request, err
}

func (r Resource[Model, Wire]) write(ctx context.Context, c *Client, method, path string, m *Model, object, reply any) error {
	request, err := r.request(method, path, m)
	if err != nil {
		return err
	}
	body, err := members(object)
	if err != nil {
		return err
	}
	if request.Body = wrap(body, r.RequestEnvelope); r.Form {
		form := url.Values{}
		addToForm(form, "", request.Body)
		request.Body = form
	}
	_, err = c.Do(ctx, request, reply)
	return err
}
