package custom

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// The request types.
const (
	Create = "Create"
	Update = "Update"
	Delete = "Delete"
)

const (
	// longestTimeout is the default ServiceTimeout, and its maximum.
	longestTimeout = time.Hour
	// longestQueue is how long Lambda keeps an event that it cannot run.
	longestQueue = 6 * time.Hour
)

// Request is CloudFormation's event.
type Request struct {
	RequestType           string
	ResponseURL           string
	StackID               string `json:"StackId"`
	RequestID             string `json:"RequestId"`
	ResourceType          string
	LogicalResourceID     string         `json:"LogicalResourceId"`
	PhysicalResourceID    string         `json:"PhysicalResourceId,omitempty"`
	ServiceToken          string         `json:",omitempty"`
	ResourceProperties    map[string]any `json:",omitempty"`
	OldResourceProperties map[string]any `json:",omitempty"`
}

// Unanswered is a request as the function logs it for `outboard rescue`.
type Unanswered struct {
	Request
	// Status is set if the function had an answer, and PhysicalResourceID is then that answer's.
	Status string `json:"OutboardStatus,omitempty"`
}

// event is a request as it reaches the function.
type event struct {
	Request
	// Progress is present only when a function without a table has invoked itself.
	Progress *sealed `json:"OutboardProgress,omitempty"`
	// The function's configuration is its own. These are read only to refuse them.
	Config, Configuration, TypeConfiguration json.RawMessage `json:",omitempty"`

	// unread says why ResourceProperties has only the protocol's own.
	unread error
}

// decodeEvent leaves the other members filled in beside one of the wrong type, or properties past the
// limits, so that the request can still be answered.
func decodeEvent(message []byte) event {
	var wire struct {
		event
		ResourceProperties, OldResourceProperties json.RawMessage
	}
	err := jsonvalue.Unmarshal(message, &wire)
	e := wire.event
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		e.RequestType = "malformed " + strings.TrimPrefix(wrong.Field, "event.")
	}
	if e.ResourceProperties, e.unread = readProperties(wire.ResourceProperties); e.ResourceProperties == nil {
		e.RequestType = "malformed ResourceProperties"
	}
	if e.OldResourceProperties, _ = readProperties(wire.OldResourceProperties); e.OldResourceProperties == nil {
		e.RequestType = "malformed OldResourceProperties"
	}
	return e
}

// readProperties returns nil for what is no object.
func readProperties(text []byte) (map[string]any, error) {
	properties, err := jsonvalue.Bounded(text)
	if !errors.Is(err, jsonvalue.ErrTooLarge) {
		return properties, err
	}
	var own struct {
		ServiceTimeout, OutboardType string `json:",omitempty"`
	}
	_ = json.Unmarshal(text, &own) // a request can do without either
	properties, _ = jsonvalue.Object(jsonvalue.Raw(own))
	return properties, err
}

// parse returns the requests in a payload that came directly or through SNS.
func parse(payload []byte) ([]event, error) {
	var envelope struct {
		Records []struct{ Sns struct{ Message string } }
	}
	messages := [][]byte{payload}
	if json.Unmarshal(payload, &envelope) == nil && len(envelope.Records) > 0 {
		messages = nil
		for _, record := range envelope.Records {
			messages = append(messages, []byte(record.Sns.Message))
		}
	}
	var events []event
	var problems []error
	for _, message := range messages {
		e := decodeEvent(message)
		if e.ResponseURL == "" || e.StackID == "" || e.RequestID == "" || e.LogicalResourceID == "" {
			problems = append(problems, errors.New("this is not a custom resource request: it needs ResponseURL, StackId, RequestId and LogicalResourceId"))
			continue
		}
		events = append(events, e)
	}
	return events, errors.Join(problems...)
}

func (e event) check() error {
	switch {
	case e.RequestType != Create && e.RequestType != Update && e.RequestType != Delete:
		return fmt.Errorf("expected a Create, Update or Delete request, found %q", e.RequestType)
	case e.Config != nil || e.Configuration != nil || e.TypeConfiguration != nil:
		return errors.New("a request cannot bring configuration: the function takes it from OUTBOARD_CONFIG alone")
	case e.unread != nil && e.RequestType != Delete: // the rollback's Delete has the same properties
		return fmt.Errorf("the properties cannot be read: %w", e.unread)
	}
	return nil
}

// fingerprint is the same for every delivery of one request. RequestId alone would not do, since a
// retried deployment can bring it back; the URL is signed afresh. The signature also keeps the
// secrets among the properties from being guessed.
func (r Request) fingerprint() string { return digest(r) }

// resourceKey names the stack's resource in the ledger.
func (r Request) resourceKey() string { return digest([]string{r.StackID, r.LogicalResourceID}) }

func digest(value any) string {
	sum := sha256.Sum256([]byte(jsonvalue.Text(value)))
	return hex.EncodeToString(sum[:16])
}

// issued returns when CloudFormation began to wait: the time at which it signed the URL, where
// that is stated and credible, and otherwise now.
func (r Request) issued(now time.Time) time.Time {
	if target, err := url.Parse(r.ResponseURL); err == nil {
		signed, err := time.Parse("20060102T150405Z", target.Query().Get("X-Amz-Date"))
		if err == nil && !signed.After(now) && now.Sub(signed) < longestQueue+longestTimeout {
			return signed
		}
	}
	return now
}

func (r Request) timeout() time.Duration {
	seconds, err := strconv.ParseUint(fmt.Sprint(r.ResourceProperties["ServiceTimeout"]), 10, 16)
	if err != nil || seconds == 0 {
		return longestTimeout
	}
	return min(time.Duration(seconds)*time.Second, longestTimeout)
}

// hasInventedID reports whether the physical id has the form that CloudFormation gives a resource
// whose Create it has not heard from: the stack's name and the logical id, either perhaps cut short,
// and a dozen random letters or digits.
func (r Request) hasInventedID() bool {
	stack, parts := strings.Split(r.StackID, "/"), strings.Split(r.PhysicalResourceID, "-")
	if len(stack) != 3 || len(parts) < 3 {
		return false
	}
	name, logicalID, random := strings.Join(parts[:len(parts)-2], "-"), parts[len(parts)-2], parts[len(parts)-1]
	return name != "" && logicalID != "" && strings.HasPrefix(stack[1], name) && strings.HasPrefix(r.LogicalResourceID, logicalID) &&
		len(random) >= 12 && strings.Trim(strings.ToLower(random), "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// declared returns the properties that are the type's own.
func declared(properties map[string]any) map[string]any {
	return jsonvalue.Without(properties, "ServiceToken", "ServiceTimeout", typeProperty)
}
