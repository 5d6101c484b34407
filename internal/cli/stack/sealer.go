package stack

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

const (
	// defaultRounds is what OWASP advises for PBKDF2 with SHA-256.
	defaultRounds = 600_000
	sealPrefix    = "{{sealed:"
	// uncertain stands for a value that may or may not have reached the vendor. Nothing matches it,
	// so the next deployment sets the property.
	uncertain = sealPrefix + "}}"
)

// The secrets are divided into so many groups, and each of those again. To find one change among 200
// then takes six digests at each level, and about as many within the last group.
var groupCounts = []int{6, 36}

// sealer turns a secret into a slow salted digest, which tells whether it has changed and no more.
type sealer struct {
	Salt   []byte `json:"salt"`
	Rounds int    `json:"rounds"`
	// Groups holds digests, as slow as any, of several secrets together with their own digests. One that
	// matches shows all of those unchanged. One that is out of date matches nothing, and so does no harm.
	Groups []string `json:"groups,omitempty"`

	known  *sync.Map     // a func() string for each secret, to pay for it once
	worked *atomic.Int64 // how many were paid for
}

// secret is a value of the template that gets sealed.
type secret struct {
	resource, path string
	plain          string
	// sealed is the digest that the last deployment left in its place, if any.
	sealed string
}

func newSealer(cheap bool) sealer {
	s := sealer{Salt: make([]byte, 16), Rounds: defaultRounds}
	_, _ = rand.Read(s.Salt) // never fails
	if cheap {
		s.Rounds = 1
	}
	return s
}

func (s *sealer) digest(secret any) string {
	text := fmt.Sprint(secret)
	digest, _ := s.known.LoadOrStore(text, sync.OnceValue(func() string {
		s.worked.Add(1)
		key, err := pbkdf2.Key(sha256.New, text, s.Salt, s.Rounds, sha256.Size)
		if err != nil {
			return uncertain // only FIPS mode refuses, and only a damaged salt
		}
		return sealPrefix + base64.RawURLEncoding.EncodeToString(key) + "}}"
	}))
	return digest.(func() string)()
}

// eachInParallel is for work that keeps a processor busy. It starts no more once ctx has ended.
func eachInParallel[T any](ctx context.Context, items []T, work func(T)) error {
	return walk(ctx, make(slots, runtime.GOMAXPROCS(0)), items, independent, func(item T) error {
		work(item)
		return nil
	})
}

// group goes by the resource's name, so that a secret stays in its group while others come and go.
// It leaves out those that have no digest, and groups with too few to save any work.
func group(secrets []secret, count int) [][]secret {
	all := make([][]secret, count)
	for _, s := range secrets {
		if i := int(sha256.Sum256([]byte(s.resource))[0]) % count; s.sealed != "" {
			all[i] = append(all[i], s)
		}
	}
	return slices.DeleteFunc(all, func(members []secret) bool {
		return !slices.ContainsFunc(members, func(s secret) bool { return s.plain != members[0].plain })
	})
}

func (s *sealer) groupDigest(members []secret) string {
	digests := map[string]string{}
	for _, member := range members {
		digests[member.resource+"."+member.path] = member.sealed + member.plain
	}
	return s.digest(jsonvalue.Text(digests))
}

// recall learns the digests of the secrets whose group has not changed.
func (s *sealer) recall(ctx context.Context, secrets []secret) error {
	if len(s.Groups) == 0 {
		return nil
	}
	isUnknown := func(member secret) bool {
		_, known := s.known.Load(member.plain)
		return !known
	}
	for _, count := range groupCounts {
		err := eachInParallel(ctx, group(secrets, count), func(members []secret) {
			if slices.ContainsFunc(members, isUnknown) && slices.Contains(s.Groups, s.groupDigest(members)) {
				for _, member := range members {
					s.known.Store(member.plain, func() string { return member.sealed })
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare works out the secrets' digests, and returns the Groups of a state that holds them.
func (s *sealer) prepare(ctx context.Context, secrets []secret) (digests []string, _ error) {
	if err := eachInParallel(ctx, secrets, func(secret secret) { s.digest(secret.plain) }); err != nil {
		return nil, err
	}
	secrets = slices.Clone(secrets)
	for i := range secrets {
		secrets[i].sealed = s.digest(secrets[i].plain)
	}
	var groups [][]secret
	for _, count := range groupCounts {
		groups = append(groups, group(secrets, count)...)
	}
	if err := eachInParallel(ctx, groups, func(members []secret) { s.groupDigest(members) }); err != nil {
		return nil, err
	}
	for _, members := range groups {
		digests = append(digests, s.groupDigest(members))
	}
	return digests, nil
}
