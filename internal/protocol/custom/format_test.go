package custom

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

func TestTheRecordOfVersion1StaysReadable(t *testing.T) {
	const sample = `{"v":1,"operations":[` +
		`{"key":"k1","request":"Create","names":"n","issued":"2026-12-01T10:00:00Z","deadline":"2026-12-01T10:02:05Z","superseded":true,` +
		`"work":{"phase":"create","id":"made"},"answer":{"status":"FAILED","reason":"r","id":"made","data":{"A":"b"}},` +
		`"settled":true,"alias":"invented"},` +
		`{"key":"k2","request":"Update","from":"old","names":"m","oldNames":"n","issued":"2026-12-01T11:00:00Z",` +
		`"deadline":"2026-12-01T11:59:40Z","holder":"h","lease":"2026-12-01T11:01:31Z","hops":1,"work":{"phase":"undo","id":"new",` +
		`"context":{"started":1796122800},"message":"m","notBefore":"2026-12-01T11:00:10Z","tries":1,"orphan":"k1","failure":"f"}}]}`
	r, err := decodeRecord(Item{Record: sample})
	if err != nil {
		t.Fatal(err)
	}
	if got := jsonvalue.Text(r); got != sample || r.find("k1").made() != "made" || r.find("k2").made() != "new" {
		t.Errorf("got %s", got)
	}
	for _, unreadable := range []string{`{"v":2}`, `{"v":1,"operations":[null]}`, `{`} {
		if _, err := decodeRecord(Item{Record: unreadable}); err == nil {
			t.Errorf("%s was read", unreadable)
		}
	}
}

// A release that changed these would lose sight of the requests in flight during its roll-out.
func TestKeysArePinned(t *testing.T) {
	r := Request{
		RequestType: Create, ResponseURL: "https://bucket.example/k", StackID: "s", RequestID: "q",
		ResourceType: "Custom::T", LogicalResourceID: "l", ResourceProperties: map[string]any{"A": "b"},
	}
	got := []string{r.resourceKey(), markerOf(r.fingerprint()), jsonvalue.Text(sealed{recordVersion, []byte("{}"), []byte("mac")})}
	want := []string{"7e421d8d3f9b23d2614b8f1ba7f88a5a", "outboard-not-created:v1:261373afd8d7ba51844fd552d6835bdf", `{"v":1,"operation":{},"seal":"bWFj"}`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAttributesAreFlatText(t *testing.T) {
	model, err := jsonvalue.Object([]byte(`{"Id": "i", "Name": "declared", "Port": 5432, "Ids": ["a", "b"], "None": [],
		"Owner": {"Name": "n", "Admin": false}, "Rules": [{"Key": "k"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"Id": "i", "Port": "5432", "Ids": "a,b", "None": "", "Owner.Name": "n", "Owner.Admin": "false", "Rules.0.Key": "k"}
	if diff := cmp.Diff(want, attributes(model, []string{"Id", "Port", "Ids", "None", "Owner", "Rules", "Absent"})); diff != "" {
		t.Error(diff)
	}
}

func TestAnAttributeThatDoesNotFitIsLeftOutByName(t *testing.T) {
	got := Response{Status: Success, PhysicalResourceID: "i", Data: map[string]string{"Id": "i", "ProjectIds": strings.Repeat("p,", 3000)}}.Encode()
	const want = `{"Status":"SUCCESS","Reason":"Fn::GetAtt cannot read ProjectIds: an answer holds only 4096 bytes",` +
		`"PhysicalResourceId":"i","StackId":"","RequestId":"","LogicalResourceId":"","Data":{"Id":"i"}}`
	if string(got) != want {
		t.Errorf("got %.300s", got)
	}
}
