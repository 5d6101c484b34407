package pagerdutysim

import (
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

func emailDefaults() object {
	return object{
		"integration_email": nil, "email_incident_creation": "on_new_email", "email_filter_mode": "all-email",
		"email_filters": []any{}, "email_parsers": []any{}, "email_parsing_fallback": "open_new_incident",
	}
}

func integrations() kind {
	fields := emailDefaults()
	fields["type"], fields["name"], fields["vendor"] = nil, nil, nil
	return kind{
		path: "/services/{service}/integrations", one: "integration", many: "integrations", fields: fields,
		check: (*Server).checkIntegration, show: (*Server).showIntegration,
	}
}

func (s *Server) checkIntegration(r *sim.Request, next, _, old object) sim.Reply {
	const cloudWatch = "aws_cloudwatch_inbound_integration"
	switch vendor := text(child(next, "vendor")["id"]); {
	case old != nil:
		next["type"], next["vendor"] = old["type"], old["vendor"]
		return sim.Reply{}
	case s.find("services", r.PathValue("service")) == nil:
		return notFound()
	case vendor == "PZQ6AUS":
		next["type"] = cloudWatch
	case vendor != "":
		next["type"] = "event_transformer_api_inbound_integration"
	case next["type"] == cloudWatch, !strings.HasSuffix(text(next["type"]), "_inbound_integration"):
		return invalid("Type is not included in the list.")
	case !byEmail(next):
		next["vendor"] = object{"id": "PTS9BY7", "type": "vendor_reference"}
	case next["integration_email"] == nil:
		return invalid("Integration email must be given.")
	}
	next["service"] = object{"id": r.PathValue("service"), "type": "service_reference"}
	if !byEmail(next) {
		next["integration_key"] = strings.ReplaceAll(s.NewID(), "-", "")
	}
	return sim.Reply{}
}

func byEmail(integration object) bool {
	return integration["type"] == "generic_email_inbound_integration"
}

func (s *Server) showIntegration(_ *sim.Request, shown object) {
	if !byEmail(shown) {
		for name := range emailDefaults() {
			delete(shown, name)
		}
	} else if len(children(shown, "email_filters")) == 0 {
		shown["email_filters"] = []object{{"subject_mode": "always", "body_mode": "always", "from_email_mode": "always"}}
	}
}
