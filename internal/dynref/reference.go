// Package dynref finds, parses and resolves CloudFormation's dynamic references:
//
//	{{resolve:ssm:name[:version]}}
//	{{resolve:ssm-secure:name[:version]}}
//	{{resolve:secretsmanager:secret-id[:SecretString[:json-key[:version-stage[:version-id]]]]}}
package dynref

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

const (
	opening = "{{resolve:"
	closing = "}}"
)

// Service is where a reference's value is kept.
type Service string

// The services, spelt as in a reference.
const (
	SSM            Service = "ssm"
	SSMSecure      Service = "ssm-secure"
	SecretsManager Service = "secretsmanager"
)

// Reference is one dynamic reference.
type Reference struct {
	// Text is the reference as written, braces included.
	Text    string
	Service Service
	// Name is the name or ARN of the parameter or secret.
	Name string
	// Version is a parameter's version number or a secret's version id.
	Version string
	// Key and Stage select a JSON member and a version stage of a secret.
	Key, Stage string
}

// Secret reports whether the reference's value must stay out of sight.
func (r Reference) Secret() bool { return r.Service != SSM }

// Confidential reports whether the value belongs only in a write-only property. The keys of a
// database secret that are mere names may go anywhere.
func (r Reference) Confidential() bool {
	return r.Secret() && !slices.Contains([]string{"username", "dbname", "host", "port"}, r.Key)
}

// Contains reports whether text holds a reference, well formed or not.
func Contains(text string) bool {
	// Most text is spared the pattern, and most processes its compilation.
	return (strings.Contains(text, "{") || strings.Contains(strings.ToLower(text), "resolve")) && attempt().MatchString(text)
}

// attempt matches the start of what was plainly meant as a reference, in any case and spacing. That is
// two of these three: the double brace, the word resolve, and a service. Other tools' placeholders
// do not match, Systems Manager's own {{ssm:name}} among them.
var attempt = sync.OnceValue(func() *regexp.Regexp {
	const gap, service = `[\s\pZ\p{Cf}]*`, `(?:secrets?[-_ ]?manager|ssm(?:[-_]?secure)?)`
	const braces, colon = `\{` + gap + `\{` + gap, gap + `:+` + gap
	return regexp.MustCompile(`(?i)` + braces + `resolve` + colon +
		`|(?:^|\{)` + gap + `resolve` + colon + service + colon +
		`|` + braces + `[a-z]{5,9}(?:` + colon + `|[ ;.])` + service + colon +
		`|` + braces + `secretsmanager` + colon)
})

// Spelling says how a reference is written, for a message that must not quote the faulty one.
const Spelling = "write {{resolve:secretsmanager:NAME:SecretString:KEY}} or {{resolve:ssm:NAME}}, in lower case and without spaces"

// Find returns the references in text, in order. A malformed one is an InvalidRequest error, which
// does not quote it: it may be a password after all.
func Find(text string) ([]Reference, error) {
	var found []Reference
	for {
		if !Contains(text) {
			return found, nil
		}
		start := attempt().FindStringIndex(text)[0]
		if !strings.HasPrefix(text[start:], opening) {
			return nil, fault.New(fault.InvalidRequest, "a dynamic reference is misspelt: %s", Spelling)
		}
		body, rest, closed := strings.Cut(text[start+len(opening):], closing)
		if !closed {
			return nil, fault.New(fault.InvalidRequest, "a dynamic reference starts with %s and lacks its closing %s", opening, closing)
		}
		reference, err := parse(body)
		if err != nil {
			return nil, fault.New(fault.InvalidRequest, "the dynamic reference %w", err)
		}
		found, text = append(found, reference), rest
	}
}

func parse(body string) (Reference, error) {
	service, rest, _ := strings.Cut(body, ":")
	reference := Reference{Text: opening + body + closing, Service: Service(service)}
	var err error
	switch reference.Service {
	case SSM, SSMSecure:
		err = reference.parseParameter(rest)
	case SecretsManager:
		err = reference.parseSecret(rest)
	default:
		err = fmt.Errorf("must name the service %s, %s or %s", SSM, SSMSecure, SecretsManager)
	}
	return reference, err
}

func (r *Reference) parseParameter(text string) error {
	const arnSegments = 6
	options, err := r.parseName(text, arnSegments)
	switch {
	case err != nil:
		return err
	case len(options) > 1, len(options) == 1 && (options[0] == "" || strings.Trim(options[0], "0123456789") != ""):
		return errors.New("may have only a version number after the parameter's name")
	case len(options) == 1:
		r.Version = options[0]
	}
	return nil
}

func (r *Reference) parseSecret(text string) error {
	const arnSegments = 7
	options, err := r.parseName(text, arnSegments)
	if err != nil {
		return err
	}
	var padded [4]string
	if copy(padded[:], options) < len(options) {
		return errors.New("has too many parts: write secret-id:SecretString:json-key:version-stage:version-id")
	}
	r.Key, r.Stage, r.Version = padded[1], padded[2], padded[3]
	switch {
	case padded[0] != "" && padded[0] != "SecretString":
		return errors.New("must have SecretString between the secret and the JSON key")
	case r.Stage != "" && r.Version != "":
		return errors.New("may have a version stage or a version id, not both")
	}
	return nil
}

// parseName takes the name, which has colons of its own if it is an ARN, and returns what follows.
func (r *Reference) parseName(text string, arnSegments int) ([]string, error) {
	segments, length := strings.Split(text, ":"), 1
	if strings.HasPrefix(text, "arn:aws") {
		length = arnSegments
	}
	if len(segments) < length || segments[length-1] == "" {
		return nil, errors.New("needs a name or a whole ARN")
	}
	r.Name = strings.Join(segments[:length], ":")
	if strings.ContainsFunc(r.Name, func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`{}$"\`, c) }) {
		return nil, errors.New("has a character that no name can hold (a ${...} needs Fn::Sub around it)")
	}
	return segments[length:], nil
}
