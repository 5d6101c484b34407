package integration

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/resource/pagerduty"
	"github.com/outboard-cfn/outboard/sdk"
)

// email is the part of an integration that only those for email have.
type email struct {
	Address  *string  `json:"integration_email,omitzero"`
	Creation *string  `json:"email_incident_creation,omitzero"`
	Mode     *string  `json:"email_filter_mode,omitzero"`
	Filters  []filter `json:"email_filters,omitzero"`
	Parsers  []parser `json:"email_parsers,omitzero"`
	Fallback *string  `json:"email_parsing_fallback,omitzero"`
}

type filter struct {
	SubjectMode  string  `json:"subject_mode,omitzero"`
	SubjectRegex *string `json:"subject_regex,omitzero"`
	BodyMode     string  `json:"body_mode,omitzero"`
	BodyRegex    *string `json:"body_regex,omitzero"`
	FromMode     string  `json:"from_email_mode,omitzero"`
	FromRegex    *string `json:"from_email_regex,omitzero"`
}

type parser struct {
	Action     *string     `json:"action,omitzero"`
	Predicate  predicate   `json:"match_predicate,omitzero"`
	Extractors []extractor `json:"value_extractors,omitzero"`
}

type predicate struct {
	Type     string      `json:"type,omitzero"`
	Part     *string     `json:"part,omitzero"`
	Matcher  *string     `json:"matcher,omitzero"`
	Children []predicate `json:"children,omitzero"`
}

type extractor struct {
	ValueName   *string `json:"value_name,omitzero"`
	Part        *string `json:"part,omitzero"`
	Type        *string `json:"type,omitzero"`
	Regex       *string `json:"regex,omitzero"`
	StartsAfter *string `json:"starts_after,omitzero"`
	EndsWith    *string `json:"ends_with,omitzero"`
}

const always = "always"

func validateEmail(m *Model) (problems sdk.Problems) {
	isEmail := m.IntegrationEmail != nil || m.EmailIncidentCreation != nil || m.EmailFilterMode != nil || m.EmailParsingFallback != nil || len(m.EmailFilters)+len(m.EmailParsers) > 0
	if isEmail && m.Type == nil {
		problems.Missing("Type", "must be %s where there are settings for email", byEmail)
	} else if isEmail && *m.Type != byEmail {
		problems.Add("Type", "must be %s where there are settings for email", byEmail)
	}
	if sdk.Value(m.Type) == byEmail && m.IntegrationEmail == nil {
		problems.Missing("IntegrationEmail", "is required for email")
	}
	for i, f := range m.EmailFilters {
		for part, pair := range map[string][2]*string{"Subject": {f.SubjectMode, f.SubjectRegex}, "Body": {f.BodyMode, f.BodyRegex}, "From": {f.FromMode, f.FromRegex}} {
			if (pair[0] == nil) != (pair[1] == nil) {
				problems.Missing(fmt.Sprintf("EmailFilters[%d]", i), "needs both %sMode and %[1]sRegex, or neither", part)
			}
		}
	}
	return problems
}

func emailToWire(m *Model) email {
	mode := func(mode *string) string { return cmp.Or(sdk.Value(mode), always) }
	return email{
		Address: m.IntegrationEmail, Creation: m.EmailIncidentCreation, Mode: m.EmailFilterMode, Fallback: m.EmailParsingFallback,
		Filters: pagerduty.Each(m.EmailFilters, func(f EmailFilter) filter {
			return filter{mode(f.SubjectMode), f.SubjectRegex, mode(f.BodyMode), f.BodyRegex, mode(f.FromMode), f.FromRegex}
		}),
		Parsers: pagerduty.Each(m.EmailParsers, func(p EmailParser) parser {
			extractors := pagerduty.Each(p.Extractors, func(e EmailExtractor) extractor { return extractor(e) })
			return parser{p.Action, predicate{Type: *p.Match, Children: pagerduty.Each(p.Conditions, conditionToWire)}, extractors}
		}),
	}
}

func conditionToWire(c EmailCondition) predicate {
	test, negated := strings.CutPrefix(*c.Type, "not_")
	p := predicate{Type: test, Part: c.Part, Matcher: c.Matcher}
	if negated {
		return predicate{Type: "not", Children: []predicate{p}}
	}
	return p
}

// conditionFromWire gives a deeper one that was made by hand the Type all or any, which drifts.
func conditionFromWire(p predicate) EmailCondition {
	if p.Type == "not" && len(p.Children) == 1 {
		p = p.Children[0]
		p.Type = "not_" + p.Type
	}
	return EmailCondition{Type: &p.Type, Part: p.Part, Matcher: p.Matcher}
}

func (e email) model() *Model {
	m := &Model{
		IntegrationEmail: e.Address, EmailIncidentCreation: e.Creation, EmailFilterMode: e.Mode, EmailParsingFallback: e.Fallback,
		EmailFilters: []EmailFilter{}, EmailParsers: []EmailParser{},
	}
	test := func(mode string, regex *string) (_, _ *string) {
		if mode == always {
			return nil, nil
		}
		return &mode, regex
	}
	for _, wire := range e.Filters {
		var f EmailFilter
		f.SubjectMode, f.SubjectRegex = test(wire.SubjectMode, wire.SubjectRegex)
		f.BodyMode, f.BodyRegex = test(wire.BodyMode, wire.BodyRegex)
		if f.FromMode, f.FromRegex = test(wire.FromMode, wire.FromRegex); f != (EmailFilter{}) { // PagerDuty adds one that takes all.
			m.EmailFilters = append(m.EmailFilters, f)
		}
	}
	for _, wire := range e.Parsers {
		p := EmailParser{Action: wire.Action, Match: &wire.Predicate.Type, Conditions: pagerduty.Each(wire.Predicate.Children, conditionFromWire)}
		for _, x := range wire.Extractors {
			p.Extractors = append(p.Extractors, EmailExtractor(x))
		}
		m.EmailParsers = append(m.EmailParsers, p)
	}
	return m
}
