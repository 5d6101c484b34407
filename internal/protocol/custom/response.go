package custom

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// The statuses of a Response.
const (
	Success = "SUCCESS"
	Failed  = "FAILED"
)

// CloudFormation's limits, in bytes.
const (
	maxBody = 4096
	maxID   = 1024
)

// Response is the body of the PUT that answers a request.
type Response struct {
	Status             string
	Reason             string            `json:",omitempty"`
	PhysicalResourceID string            `json:"PhysicalResourceId"`
	StackID            string            `json:"StackId"`
	RequestID          string            `json:"RequestId"`
	LogicalResourceID  string            `json:"LogicalResourceId"`
	Data               map[string]string `json:",omitempty"`
}

// Respond returns an answer to r that echoes its ids.
func (r Request) Respond(status, reason string) Response {
	return Response{
		Status: status, Reason: reason, PhysicalResourceID: r.PhysicalResourceID,
		StackID: r.StackID, RequestID: r.RequestID, LogicalResourceID: r.LogicalResourceID,
	}
}

// Encode returns the body, cut down to what CloudFormation accepts.
func (r Response) Encode() []byte { return []byte(jsonvalue.Text(r.fitted())) }

func (r Response) fits() bool { return len(jsonvalue.Text(r)) <= maxBody }

// fitted drops the longest attributes, since only a template that reads one need fail for it, and
// then the middle of the reason, which starts with the problem and ends with the fix.
func (r Response) fitted() Response {
	r.Reason = strings.ToValidUTF8(r.Reason, "\uFFFD")
	r.Data = maps.Clone(r.Data)
	var dropped []string
	for len(r.Data) > 0 && !r.fits() {
		longest := slices.MaxFunc(slices.Sorted(maps.Keys(r.Data)), func(a, b string) int { return cmp.Compare(len(r.Data[a]), len(r.Data[b])) })
		delete(r.Data, longest)
		dropped = append(dropped, longest)
		r.Reason = fmt.Sprintf("Fn::GetAtt cannot read %s: an answer holds only %d bytes", strings.Join(dropped, ", "), maxBody)
	}
	if r.fits() {
		return r
	}
	reason := []rune(r.Reason)
	keeping := func(n int) Response {
		r.Reason = string(reason[:n-n/4]) + " … " + string(reason[len(reason)-n/4:])
		return r
	}
	tooMany := sort.Search(min(len(reason), maxBody), func(n int) bool { return !keeping(n).fits() })
	return keeping(max(tooMany-1, 0))
}

// attributes returns a model's read-only values as Fn::GetAtt can reach them: text under flat keys,
// with a list of plain values joined by commas.
func attributes(model map[string]any, readOnly []string) map[string]string {
	data := map[string]string{}
	for _, name := range readOnly {
		flatten(data, name, jsonvalue.Stringify(model)[name])
	}
	return data
}

func flatten(data map[string]string, key string, value any) {
	switch value := value.(type) {
	case string:
		data[key] = value
	case map[string]any:
		for name, member := range value {
			flatten(data, key+"."+name, member)
		}
	case []any:
		var texts []string
		for i, item := range value {
			if text, ok := item.(string); ok {
				texts = append(texts, text)
			} else {
				flatten(data, fmt.Sprintf("%s.%d", key, i), item)
			}
		}
		if len(texts) == len(value) {
			data[key] = strings.Join(texts, ",")
		}
	}
}
