package dynref

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Resolver replaces references with their values. It fetches each secret once, so a user name and
// a password come from the same version; make a new one for each operation. It is safe for
// concurrent use.
type Resolver struct {
	// AWS is asked only when there is something to fetch.
	AWS func(ctx context.Context) (aws.Config, error)
	// Secrets, if set, learns the value of every secret reference.
	Secrets *redact.Secrets
	// Allow, if set, may refuse a reference before it is fetched. The path is its place in a
	// document, such as "Servers[0].Password", or "" in a lone string.
	Allow func(path string, reference Reference) error
	// Given holds values that need no fetching, by Reference.Text.
	Given map[string]string
	// StandIn, if set, is asked for a secret before AWS is.
	StandIn func(ctx context.Context, secret Reference) (value string, found bool, err error)

	mu      sync.Mutex
	fetched map[Reference]string
}

// String resolves the references in text. A value is never searched for further references.
func (r *Resolver) String(ctx context.Context, text string) (string, error) {
	return r.At(ctx, "", text)
}

// JSON resolves the references in every string value of document, which comes back untouched if it
// has none. An error names the place.
func (r *Resolver) JSON(ctx context.Context, document json.RawMessage) (json.RawMessage, error) {
	// An escape could spell the opening in another way. The engine refuses a misspelt one.
	if !bytes.Contains(document, []byte(opening)) && !bytes.Contains(document, []byte(`\u`)) {
		return document, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, fault.New(fault.InvalidRequest, "the document is not JSON: %w", err)
	}
	resolved, err := r.Value(ctx, value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(resolved)
}

// Value is JSON for a decoded document. It returns a copy and leaves value as it is.
func (r *Resolver) Value(ctx context.Context, value any) (any, error) { return r.walk(ctx, "", value) }

func (r *Resolver) walk(ctx context.Context, path string, value any) (_ any, err error) {
	switch value := value.(type) {
	case string:
		text, err := r.At(ctx, path, value)
		if err != nil && path != "" {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return text, err
	case []any:
		items := slices.Clone(value)
		for i, item := range value {
			if items[i], err = r.walk(ctx, fmt.Sprintf("%s[%d]", path, i), item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		members := maps.Clone(value)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if members[name], err = r.walk(ctx, strings.TrimPrefix(path+"."+name, "."), value[name]); err != nil {
				return nil, err
			}
		}
		return members, nil
	default:
		return value, nil
	}
}

// At is String for text that stands at a path in a document.
func (r *Resolver) At(ctx context.Context, path, text string) (string, error) {
	references, err := Find(text)
	if err != nil {
		return "", err
	}
	var resolved strings.Builder
	for _, reference := range references {
		if r.Allow != nil {
			if err := r.Allow(path, reference); err != nil {
				return "", err
			}
		}
		value, err := r.lookUp(ctx, reference)
		if err != nil {
			return "", fmt.Errorf("resolving %s: %w", reference.Text, err)
		}
		if reference.Secret() && r.Secrets != nil {
			r.Secrets.Add(value)
		}
		before, after, _ := strings.Cut(text, reference.Text)
		resolved.WriteString(before + value)
		text = after
	}
	return resolved.String() + text, nil
}

func (r *Resolver) lookUp(ctx context.Context, reference Reference) (string, error) {
	if value, ok := r.Given[reference.Text]; ok {
		return value, nil
	}
	value, err := r.fetch(ctx, reference)
	if err != nil || reference.Key == "" {
		return value, err
	}
	return member(value, reference.Key)
}

func (r *Resolver) fetch(ctx context.Context, source Reference) (string, error) {
	source.Text, source.Key = "", ""
	r.mu.Lock()
	value, known := r.fetched[source]
	r.mu.Unlock()
	if known {
		return value, nil
	}

	if r.StandIn != nil && source.Service == SecretsManager {
		if value, found, err := r.StandIn(ctx, source); found || err != nil {
			return value, err
		}
	}
	config, err := r.AWS(ctx)
	if err != nil {
		return "", err
	}
	if source.Service == SecretsManager {
		value, err = awsapi.SecretVersion(ctx, config, source.Name, source.Stage, source.Version)
	} else {
		value, err = awsapi.Parameter(ctx, config, strings.TrimSuffix(source.Name+":"+source.Version, ":"), source.Secret())
	}
	if err != nil {
		return "", err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if first, known := r.fetched[source]; known {
		return first, nil
	}
	if r.fetched == nil {
		r.fetched = map[Reference]string{}
	}
	r.fetched[source] = value
	return value, nil
}

// member returns one member of a JSON secret as text. Its errors quote nothing of the secret.
func member(secret, key string) (string, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(secret), &members) != nil {
		return "", fault.New(fault.InvalidRequest, "the secret is not a JSON object: leave the key %q out to use all of it", key)
	}
	raw, ok := members[key]
	if !ok || string(raw) == "null" {
		return "", fault.New(fault.InvalidRequest, "the secret has no key %q", key)
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw) // a port number, say
	}
	return text, nil
}
