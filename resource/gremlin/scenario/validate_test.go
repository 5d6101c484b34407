package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

func TestInvalidModelsNameThePlaceAndTheFix(t *testing.T) {
	const check = `"Steps": [{"StatusCheck": {"Url": "https://a.example", "Method": "GET", "OkStatusCodes": ["200"], "MaxLatencyMilliseconds": 1}}]`
	attack := func(arguments, share string) string {
		return fmt.Sprintf(`"Steps": [{"Attack": {"Type": "cpu", "Arguments": [%s], "Target": {"Type": "Host", "Tags": []%s}}}]`, arguments, share)
	}
	headers := func(url, secondName, value string) string {
		return fmt.Sprintf(`%s, "StatusCheckHeaders": [{"Url": "https://a.example", "Name": "A", "Value": "v"}, {"Url": %q, "Name": %q, "Value": %q}]`,
			check, url, secondName, value)
	}
	for _, c := range []struct{ properties, path, words string }{
		{`"Steps": [{"DelaySeconds": 1}, {"Unsupported": "x"}]`, "Steps[1]", "cannot express"},
		{strings.Replace(check, `{"StatusCheck"`, `{"DelaySeconds": 1, "StatusCheck"`, 1), "Steps[0]", "only one of Attack, DelaySeconds and StatusCheck"},
		{attack(`{"Flag": "-a"}`, ""), "Steps[0].Attack.Target", "needs one of Percent and Count"},
		{attack(`{"Flag": "-a"}`, `, "Count": 1, "Percent": 1`), "Steps[0].Attack.Target", "only one of Percent and Count"},
		{attack(`{"Flag": "--length", "Value": "5"}`, `, "Count": 1`), "Steps[0].Attack.Arguments[0].Flag", "LengthSeconds"},
		{attack(`{"Flag": "-c", "Value": "-a"}`, `, "Count": 1`), "Steps[0].Attack.Arguments[0].Value", "of its own"},
		{headers("https://b.example", "B", "v"), "StatusCheckHeaders[1].Url", "exactly as it is there"},
		{headers("https://a.example", "a", "v"), "StatusCheckHeaders[1].Name", "twice"},
		{headers("https://a.example", "B", "v\n"), "StatusCheckHeaders[1].Value", "line break"},
		{check + `, "Description": "Copied [outboard_v1_0123456789abcdef0123456789abcdef]"`, "Description", "remove"},
	} {
		model, err := jsonvalue.Object([]byte(`{"Name": "n", ` + c.properties + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if _, problems := Type.Check(model); len(problems) != 1 || problems[0].Path != c.path || !strings.Contains(problems[0].String(), c.words) {
			t.Errorf("%s: got %v, want one problem at %s with %q", c.properties, problems, c.path, c.words)
		}
	}
}
