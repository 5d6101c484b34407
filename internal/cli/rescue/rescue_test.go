package rescue

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outboard-cfn/outboard/internal/protocol/custom"
)

const (
	responseURL = "http://127.0.0.1:1/arn%3Aaws%3Astack/shop%7CDb%7Cr1?A=b%2Fc&Signature=x%3D"
	stackID     = "arn:aws:cloudformation:us-east-1:123456789012:stack/shop/5b91"
)

var want = Request{Request: custom.Request{
	RequestType: "Delete", ResponseURL: responseURL, StackID: stackID, RequestID: "r1",
	ResourceType: "Custom::DB", LogicalResourceID: "Db", PhysicalResourceID: "it's-é",
}}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // which also spells & as \u0026
	return string(encoded)
}

func samples() map[string]string {
	const event = `{"RequestType": "Delete", "ResponseURL": "` + responseURL + `", "StackId": "` + stackID + `", "RequestId": "r1", ` +
		`"LogicalResourceId": "Db", "PhysicalResourceId": "it's-\u00e9", "ResourceType": "Custom::DB", ` +
		`"ResourceProperties": {"RequestId": "not this", "Empty": "", "List": [1, null, {}], "Brace": "}"}}`
	const python = `{'RequestType': 'Delete', 'ResponseURL': '` + responseURL + `', 'StackId': '` + stackID + `', 'RequestId': 'r1', ` +
		`'LogicalResourceId': 'Db', 'PhysicalResourceId': "it's-\xe9", 'ResourceType': 'Custom::DB', 'ResourceProperties': {'A': True, 'B': None}}`
	notification := `{"Type": "Notification", "Message": ` + quoted(event) + `}`
	const prefix = "\n2026-12-01T10:00:00.123000+00:00 2026/12/01/[$LATEST]0a1b "
	return map[string]string{
		"JSON":             event,
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(event, ""), "\x00") + "\x00",
		"JSON from PHP":    strings.ReplaceAll(event, "/", `\/`),
		"SNS":              `{"Records": [{"Sns": ` + notification + `}]}`,
		"SNS through SQS":  `{"Records": [{"body": ` + quoted(notification) + `}]}`,
		"SNS in Python":    `{'Records': [{'Sns': {'Message': '` + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(event) + `', 'MessageAttributes': {}}}]}`,
		"Python":           "[INFO]\t2026-12-01T10:00:00.123Z\t0a1b\tgot {event}: " + python,
		"Python 2":         strings.NewReplacer("{'", "{u'", ", '", ", u'", ": '", ": u'").Replace(python),
		"a log of retries": "START RequestId: 1 {\n" + python + "\nKeyError: 'x' {it's\nEND\nSTART\n" + python,
		"an exported log":  `{"events": [{"timestamp": 1, "message": ` + quoted(python+"\n") + `}]}`,
		"half an envelope": `"Message": ` + quoted(event) + `, "Timesta`,
		"CSV":              `1,"` + strings.ReplaceAll(event, `"`, `""`) + `"`,
		"indented lines":   prefix + strings.ReplaceAll(event, `, "`, ","+prefix+`  "`),
		"our own line":     `{"level": "ERROR", "msg": "could not deliver the answer", "event": ` + event + `}`,
		"Node": "INFO {\n  RequestType: 'Delete',\n  ResponseURL: '" + responseURL + "',\n  StackId: '" + stackID + "',\r  RequestId: 'r1',\n" +
			"  LogicalResourceId: 'Db',\n  PhysicalResourceId: \"it's-é\",\n  ResourceType: 'Custom::DB',\n  ResourceProperties: { A: [Object] }\n}",
		"Java": "{RequestType=Delete, ResponseURL=" + responseURL + ", StackId=" + stackID + ", RequestId=r1, LogicalResourceId=Db, " +
			"PhysicalResourceId=it's-é, ResourceType=Custom::DB, ResourceProperties={A=b}}",
	}
}

func TestFindReadsRequestsAsPeopleHaveThem(t *testing.T) {
	for name, text := range samples() {
		if diff := cmp.Diff([]Request{want}, Find(text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestARequestAmongThePropertiesIsNotOne(t *testing.T) {
	planted := strings.ReplaceAll(samples()["JSON"], "r1", "planted")
	for _, value := range []string{planted, quoted(planted)} {
		if got := Find(strings.Replace(samples()["JSON"], `"not this"`, value, 1)); len(got) != 1 || got[0].RequestID != "r1" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestChoose(t *testing.T) {
	with := func(id, url string) Request {
		r := want
		r.RequestID, r.ResponseURL = id, url
		return r
	}
	expired := with("old", responseURL+"&X-Amz-Date=20200101T000000Z&X-Amz-Expires=7200")
	second := with("r2", responseURL+"&Expires=9999999999")
	for _, c := range []struct {
		requests []Request
		id, want string
	}{
		{[]Request{expired, want}, "", "chose r1"},
		{[]Request{want, second}, "r2", "chose r2"},
		{[]Request{expired, want, second}, "", "2 requests that could still be answered; pick one with --request:\nr1  Delete  Db in shop\nr2"},
		{[]Request{want}, "r3", `no request has the id "r3"`},
		{[]Request{expired}, "", "expired at 2020-01-01T02:00:00Z"},
		{[]Request{with("old", responseURL+"&Expires=1577836800")}, "", "delete-stack --stack-name shop --retain-resources Db"},
		{[]Request{with("r", "...")}, "", "no usable ResponseURL"},
		{[]Request{with("r", "https://other.example/")}, "", "--allow-host"},
		{nil, "", "no custom resource request"},
	} {
		chosen, err := Choose(c.requests, c.id, nil)
		got := "chose " + chosen.RequestID
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAnswer(t *testing.T) {
	for _, c := range []struct{ requestType, id, status, givenID, want string }{
		{"Delete", "p", "", "", "SUCCESS p"},
		{"Update", "p", "", "", "FAILED p"},
		{"Update", "p", "success", "", "SUCCESS p"},
		{"Create", "", "", "", "FAILED rescued-r1"},
		{"Create", "", "SUCCESS", "real", "SUCCESS real"},
		{"Update", "p", "SUCCESS", "other", "would make the stack delete"},
		{"Delete", "", "", "", "lacks its PhysicalResourceId"},
		{"Delete", "p", "OK", "", "use SUCCESS or FAILED"},
	} {
		r := want
		r.RequestType, r.PhysicalResourceID = c.requestType, c.id
		response, err := r.Answer(c.status, "", c.givenID)
		got := response.Status + " " + response.PhysicalResourceID
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// FAILED with a replacement's id would leave the stack with the wrong one.
func TestTheAnswerThatOurFunctionMeantIsTheDefault(t *testing.T) {
	for requestType, meant := range map[string]string{"Update": "SUCCESS", "Delete": "FAILED"} {
		found := Find(strings.Replace(samples()["our own line"], `"Delete"`, quoted(requestType)+`, "OutboardStatus": `+quoted(meant), 1))
		if response, err := found[0].Answer("", "", ""); err != nil || response.Status != meant {
			t.Errorf("%s: got %+v, %v", requestType, response, err)
		}
	}
}

func TestSuggestedCommandsQuoteTheLogsText(t *testing.T) {
	r := want
	r.LogicalResourceID = "a'; rm x"
	if got := r.nextStep(); !strings.HasSuffix(got, `--retain-resources 'a'\''; rm x'`) {
		t.Errorf("got %s", got)
	}
}

// Whatever is found must survive being written as JSON and found again.
func FuzzFind(f *testing.F) {
	for _, text := range samples() {
		f.Add(text)
	}
	f.Add("ResponseURL" + strings.Repeat("{a:[", 200))
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range Find(text) {
			_ = r.Check(nil) // must not panic
			written, _ := json.Marshal(r)
			var exact Request
			if err := json.Unmarshal(written, &exact); err != nil {
				t.Fatal(err)
			}
			if again := Find(string(written)); len(again) != 1 || !cmp.Equal(again[0], exact) {
				t.Errorf("%s was found as %+v", written, again)
			}
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for name, line := range map[string]string{"log": samples()["a log of retries"] + "\n", "unclosed": "{a:['{ResponseURL:"} {
		text := strings.Repeat(line, 1<<20/len(line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}
