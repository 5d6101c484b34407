package gremlin

import "cmp"

// StatusCheck is a request that must succeed for the scenario to go on.
type StatusCheck struct {
	URL                    string `json:"Url"`
	Method                 string
	Body                   string `json:",omitzero"`
	OkStatusCodes          []string
	MaxLatencyMilliseconds int
}

// Header goes with every status check of its URL. Its value is a secret.
type Header struct {
	URL         string `json:"Url"`
	Name, Value string
}

// encode uses camelCase alone, which status checks have had in every source.
func (c *StatusCheck) encode(headers []Header) object {
	own := map[string]string{}
	for _, header := range headers {
		if header.URL == c.URL {
			own[header.Name] = header.Value
		}
	}
	endpoint := object{"url": c.URL, "method": c.Method, "headers": own}
	if c.Body != "" {
		endpoint["payload"] = c.Body
	}
	return object{
		"type":                  "SynchronousStatusCheck",
		"endpointConfiguration": endpoint,
		"evaluationConfiguration": object{
			"okStatusCodes": sorted(c.OkStatusCodes), "okLatencyMaxMs": c.MaxLatencyMilliseconds,
		},
	}
}

func decodeStatusCheck(node object) Step {
	endpoint, evaluation := node.child("endpointConfiguration"), node.child("evaluationConfiguration")
	switch {
	case endpoint.text("url") == "":
		return Step{Unsupported: "a status check that is defined elsewhere"}
	case evaluation.child("responseBodyEvaluation").has("predicates"):
		return Step{Unsupported: "a status check with conditions on the reply's body"}
	}
	return Step{StatusCheck: &StatusCheck{
		URL: endpoint.text("url"), Method: cmp.Or(endpoint.text("method"), "GET"), Body: endpoint.text("payload"),
		OkStatusCodes: evaluation.texts("okStatusCodes"), MaxLatencyMilliseconds: evaluation.number("okLatencyMaxMs"),
	}}
}

func decodeHeaders(node object) (headers []Header) {
	endpoint := node.child("endpointConfiguration")
	values := endpoint.child("headers")
	for _, name := range values.keys() {
		headers = append(headers, Header{endpoint.text("url"), name, asText(values[name])})
	}
	return headers
}
