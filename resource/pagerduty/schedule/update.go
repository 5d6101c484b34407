package schedule

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"slices"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/rest"
)

// update sends the layers only if the rota changes, since PagerDuty starts afresh each one that it is sent.
func update(ctx context.Context, client *pagerduty.Client, change *sdk.Change[Model]) error {
	object, err := change.Live(ctx)
	if err = cmp.Or(err, beforeCreate(ctx, client, change)); err != nil {
		return err
	}
	live := object.Document.(schedule)
	was, wanted := change.Merge(object.Model)
	before, after := toWire(was), toWire(wanted)
	before.Layers, after.Layers = nil, nil
	if rotaChanges(live.current(), change.Previous, change.Desired) {
		after.Layers = revised(live, change.Previous, change.Desired)
	} else if reflect.DeepEqual(before, after) {
		return nil
	}

	put := func(inOrder bool) (reply schedule, err error) {
		body := after
		if inOrder {
			body.Description = new(*after.Description + inOrderNote)
		}
		_, err = client.Do(ctx, rest.Request{
			Method: http.MethodPut, Path: []string{"schedules", *live.ID}, Body: map[string]any{"schedule": body}, Envelope: "schedule",
			Codes: map[int]fault.Code{http.StatusNotFound: fault.NotFound},
		}, &reply)
		return reply, err
	}
	reply, err := put(live.listsInOrder())
	if desired := change.Desired; err == nil && len(reply.current()) > len(desired.Layers) {
		after.Layers = revised(reply, desired, desired) // An overlapping call has added the same new layer.
		reply, err = put(live.listsInOrder())
	}
	if shown := reply.current(); err == nil && after.Layers != nil && len(shown) > 1 && shown[len(shown)-1].Name == after.Layers[0].Name {
		after.Layers = nil
		_, err = put(!live.listsInOrder())
	}
	return err
}

// restarts reports whether the template has moved a layer's start. One time in the past is as good as another.
func restarts(live layer, previous, desired *Model) bool {
	start := cmp.Or(desired.startOf(live.Name), now())
	return previous.startOf(live.Name) != desired.startOf(live.Name) && (!hasEnded(&start) || !hasEnded(&live.Start)) && inUTC(live.Start) != start
}

func rotaChanges(live []layer, previous, desired *Model) bool {
	return !slices.EqualFunc(live, desired.Layers, func(l layer, wanted Layer) bool {
		has := layerFromWire(l)
		sameRestrictions := len(has.Restrictions) == len(wanted.Restrictions) && !slices.ContainsFunc(wanted.Restrictions, func(r Restriction) bool {
			return !slices.ContainsFunc(has.Restrictions, func(other Restriction) bool { return reflect.DeepEqual(r, other) })
		})
		has.Restrictions = wanted.Restrictions
		return sameRestrictions && reflect.DeepEqual(has, wanted) && !restarts(l, previous, desired)
	})
}

// revised returns the layers to send. PagerDuty never removes one, so those that are dropped end now, and
// a name that comes back reopens its layer.
func revised(live schedule, previous, desired *Model) (layers []layer) {
	dropped := live.current()
	for _, wanted := range desired.Layers {
		l := desired.layerToWire(wanted)
		named := func(other layer) bool { return other.Name == l.Name }
		if i := slices.IndexFunc(dropped, named); i >= 0 {
			if l.ID = dropped[i].ID; !restarts(dropped[i], previous, desired) {
				l.Start = dropped[i].Start
			}
			dropped = slices.Delete(dropped, i, i+1)
		} else if i := slices.IndexFunc(live.Layers, named); i >= 0 {
			l.ID = live.Layers[i].ID
		}
		layers = append(layers, l)
	}
	for _, l := range dropped {
		l.Start, l.End = min(inUTC(l.Start), now()), new(now())
		layers = append(layers, l)
	}
	return layers
}
