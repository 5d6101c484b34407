package scenario

import "cmp"

// encodeStatusCheck uses camelCase alone, which status checks have had in every source.
func encodeStatusCheck(c *StatusCheck, headers []StatusCheckHeader) object {
	own := map[string]string{}
	for _, header := range headers {
		if *header.Url == *c.Url {
			own[*header.Name] = *header.Value
		}
	}
	endpoint := object{"url": c.Url, "method": c.Method, "headers": own}
	if c.Body != nil {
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
		return unsupported("a status check that is defined elsewhere")
	case evaluation.child("responseBodyEvaluation").has("predicates"):
		return unsupported("a status check with conditions on the reply's body")
	}
	return Step{StatusCheck: &StatusCheck{
		Url: new(endpoint.text("url")), Method: new(cmp.Or(endpoint.text("method"), "GET")), Body: unlessZero(endpoint.text("payload")),
		OkStatusCodes: evaluation.texts("okStatusCodes"), MaxLatencyMilliseconds: new(evaluation.number("okLatencyMaxMs")),
	}}
}

func decodeHeaders(node object) (headers []StatusCheckHeader) {
	endpoint := node.child("endpointConfiguration")
	values := endpoint.child("headers")
	for _, name := range values.keys() {
		headers = append(headers, StatusCheckHeader{Url: new(endpoint.text("url")), Name: &name, Value: new(asText(values[name]))})
	}
	return headers
}
