// Package keysecret keeps a key that a vendor makes, such as a routing key, in the Secrets Manager
// secret that a template names in the write-only property KeySecretArn. No attribute may hold such a
// key, since whoever can read the stack could read it.
//
// The secret gets a JSON object with "key" and "url". Its other members are Outboard's.
package keysecret

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Config is embedded in a service's configuration, whose schema declares both properties.
type Config struct {
	// AllowedSecretPrefixes are the beginnings of the ARNs that templates may name.
	AllowedSecretPrefixes []string
	// SecretsManagerUrl leads to a stand-in on loopback. The sandbox and the suites set it.
	SecretsManagerUrl string
}

// Key is what a vendor made for one object.
type Key struct {
	// Owner is the vendor's id of that object.
	Owner string `json:"owner"`
	Value string `json:"key"`
	// URL is where the key is used, and may hold it.
	URL string `json:"url"`
}

// content is a secret's value. It is stored, so it has a version.
type content struct {
	Version int `json:"outboard"`
	Key
	// Earlier holds the keys of objects that are being replaced, the latest first. If the replacement is
	// rolled back, nothing but the new object's Delete can put the old key back.
	Earlier []Key `json:"earlier,omitempty"`
}

const (
	version  = 1
	mostKeys = 4
)

// Store reads and writes keys for the length of a handler's call.
type Store struct {
	env     sdk.Env
	service string
	config  Config
}

// New returns the store of the service with the given name. It sends nothing.
func New(env sdk.Env, service string, config Config) *Store { return &Store{env, service, config} }

// Check fails unless a key may be put into the secret. Call it before the vendor makes anything.
func (s *Store) Check(ctx context.Context, arn string) error {
	_, err := s.load(ctx, arn)
	return err
}

// Get returns an object's key, or the zero Key if the secret has none for it.
func (s *Store) Get(ctx context.Context, arn, owner string) (Key, error) {
	keys, err := s.load(ctx, arn)
	if i := slices.IndexFunc(keys, ownedBy(owner)); i >= 0 {
		return keys[i], nil
	}
	return Key{}, err
}

// Put makes key the secret's current one. It writes nothing if it is that already.
func (s *Store) Put(ctx context.Context, arn string, key Key) error { return s.put(ctx, arn, key, nil) }

// PutOnce is Put for a key that the vendor shows only as it makes the object. Of all the calls with one
// Change.Stamp, only the first gets to write. Any other fails with fault.AlreadyExists.
func (s *Store) PutOnce(ctx context.Context, arn string, key Key, stamp string) error {
	err := s.put(ctx, arn, key, new(fmt.Sprintf("%x", sha256.Sum256([]byte(stamp)))))
	if awsapi.Is(err, "ResourceExistsException") {
		return fault.New(fault.AlreadyExists, "another call of this operation has put its key into %s", arn)
	}
	return err
}

func (s *Store) put(ctx context.Context, arn string, key Key, versionID *string) error {
	s.env.Secrets.Add(key.Value)
	keys, err := s.load(ctx, arn)
	if err != nil || len(keys) > 0 && keys[0] == key {
		return err
	}
	return s.save(ctx, arn, slices.Insert(slices.DeleteFunc(keys, ownedBy(key.Owner)), 0, key), versionID)
}

// Remove takes an object's key out, and so makes the one before it current again. Call it before the
// object is deleted. Only a passing fault is an error: a secret that is gone must not hold a Delete up.
func (s *Store) Remove(ctx context.Context, arn, owner string) error {
	keys, err := s.load(ctx, arn)
	if slices.ContainsFunc(keys, ownedBy(owner)) {
		err = s.save(ctx, arn, slices.DeleteFunc(keys, ownedBy(owner)), nil)
	}
	if err != nil && !fault.CodeOf(err).Transient() {
		s.env.Log.Warn("could not take the key out of its secret", "error", err)
		return nil
	}
	return err
}

func ownedBy(owner string) func(Key) bool { return func(k Key) bool { return k.Owner == owner } }

func (s *Store) account(ctx context.Context, arn string) (config aws.Config, err error) {
	if !slices.ContainsFunc(s.config.AllowedSecretPrefixes, func(prefix string) bool { return prefix != "" && strings.HasPrefix(arn, prefix) }) {
		return config, fault.New(fault.AccessDenied,
			"KeySecretArn: %s is not a secret that templates may use: its ARN must begin with one of %s.AllowedSecretPrefixes in the configuration", arn, s.service)
	}
	if address := s.config.SecretsManagerUrl; address != "" {
		if config, err = awsapi.StandIn(address, s.env.Transport); err != nil {
			return config, fault.New(fault.InvalidTypeConfiguration, "%s.SecretsManagerUrl %w", s.service, err)
		}
	} else if config, err = s.env.AWS(ctx); err != nil {
		return config, fault.New(fault.InvalidCredentials, "KeySecretArn: cannot reach %s: %w", arn, err)
	}
	return config, nil
}

// load returns a secret's keys, the current one first.
func (s *Store) load(ctx context.Context, arn string) ([]Key, error) {
	config, err := s.account(ctx, arn)
	if err != nil {
		return nil, err
	}
	text, err := awsapi.SecretValue(ctx, config, arn)
	if awsapi.LacksValue(err) {
		return nil, nil // It has had no value yet.
	} else if err != nil {
		return nil, fmt.Errorf("KeySecretArn: cannot read %s: %w", arn, err)
	}
	var members map[string]json.RawMessage
	if _ = json.Unmarshal([]byte(text), &members); len(members) == 0 {
		return nil, nil // The CDK fills every new secret with random text.
	}
	var held content
	if json.Unmarshal([]byte(text), &held) != nil || held.Version != version {
		return nil, fault.New(fault.InvalidRequest, "KeySecretArn: %s holds JSON that this release did not write, and is left as it is: give the key a secret of its own", arn)
	}
	keys := slices.DeleteFunc(append([]Key{held.Key}, held.Earlier...), ownedBy(""))
	for _, key := range keys {
		s.env.Secrets.Add(key.Value)
	}
	return keys, nil
}

func (s *Store) save(ctx context.Context, arn string, keys []Key, versionID *string) error {
	config, err := s.account(ctx, arn)
	if err != nil {
		return err
	}
	held := content{Version: version}
	if len(keys) > 0 {
		held.Key, held.Earlier = keys[0], keys[1:min(len(keys), mostKeys)]
	}
	if err := awsapi.PutSecretVersion(ctx, config, arn, jsonvalue.Text(held), versionID); err != nil {
		return fmt.Errorf("KeySecretArn: cannot write %s: %w", arn, err)
	}
	return nil
}
