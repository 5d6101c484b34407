package stack

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/redact"
	"github.com/outboard-cfn/outboard/internal/schema"
)

// replaceSecrets puts something else in the place of each value that the state file must not hold.
// noEcho holds the paths built from NoEcho values.
func replaceSecrets(root *schema.Node, plain model, noEcho []string, replace func(path string, secret any) any) model {
	return root.Rewrite(plain, func(node *schema.Node, path string, leaf any) any {
		secret := node != nil && node.Secret() || slices.Contains(noEcho, path)
		if secret && leaf != schema.Unknown && !onlyReferences(leaf) {
			return replace(path, leaf)
		}
		return leaf
	})
}

// unseal puts back each sealed value that one of seen has in the same property.
func (s *sealer) unseal(root *schema.Node, sealed model, seen []model) model {
	candidates := map[*schema.Node][]any{}
	for _, plain := range seen {
		root.Rewrite(plain, func(node *schema.Node, _ string, leaf any) any {
			candidates[node] = append(candidates[node], leaf)
			return leaf
		})
	}
	return root.Rewrite(sealed, func(node *schema.Node, _ string, leaf any) any {
		if isSealed(leaf) && leaf != uncertain {
			if i := slices.IndexFunc(candidates[node], func(c any) bool { return s.digest(c) == leaf }); i >= 0 {
				return candidates[node][i]
			}
		}
		return leaf
	})
}

// reveal returns a record's properties fit for a handler, and the names of those that cannot be
// recovered. These have their live value if there is one, and are otherwise left out.
func (s *stack) reveal(ctx context.Context, r record, live model) (plain model, lost []string) {
	plain = model{}
	for name, value := range s.unsealed(r) {
		if resolved, err := s.resolve(ctx, model{name: value}); err == nil && !holds(value, isSealed) {
			maps.Copy(plain, resolved)
			continue
		}
		lost = append(lost, name)
		if live[name] != nil {
			plain[name] = live[name]
		}
	}
	slices.Sort(lost)
	return plain, lost
}

// translator returns a function that replaces each string of from by what stands in its place in to.
// A handler does not know which values are NoEcho, and may note them in its callback context.
func translator(from, to model) func(model) model {
	words, translations := map[any]string{}, jsonvalue.Strings(to)
	for path, word := range jsonvalue.Strings(from) {
		if translation, found := translations[path]; found && translation != word {
			words[word] = translation
		}
	}
	return func(object model) model {
		return jsonvalue.Rewrite(object, func(_ string, leaf any) any {
			if translation, found := words[leaf]; found {
				return translation
			}
			return leaf
		})
	}
}

// masker returns a function that masks whatever stands where one of the sealed models has a secret
// or a dynamic reference. A list's items may move, so a secret in one masks that key in all.
func masker(root *schema.Node, sealed ...model) func(model) model {
	hidden := map[*schema.Node]bool{}
	for _, properties := range sealed {
		root.Rewrite(properties, func(node *schema.Node, _ string, leaf any) any {
			hidden[node] = hidden[node] || isSealed(leaf) || hasReference(leaf)
			return leaf
		})
	}
	return func(properties model) model {
		return root.Rewrite(properties, func(node *schema.Node, _ string, leaf any) any {
			switch {
			case leaf == schema.Unknown:
				return Unknown
			case hidden[node] && !onlyReferences(leaf):
				return redact.Mask
			default:
				return leaf
			}
		})
	}
}

func isSealed(leaf any) bool {
	text, _ := leaf.(string)
	return strings.HasPrefix(text, sealPrefix)
}

func hasReference(leaf any) bool {
	text, _ := leaf.(string)
	return dynref.Contains(text)
}

// onlyReferences reports whether leaf says where a value is kept, and holds no part of one.
func onlyReferences(leaf any) bool {
	text, _ := leaf.(string)
	references, _ := dynref.Find(text)
	for _, reference := range references {
		text = strings.Replace(text, reference.Text, "", 1)
	}
	return len(references) > 0 && text == ""
}

// holds reports whether value has such a leaf at any depth.
func holds(value any, such func(leaf any) bool) (found bool) {
	jsonvalue.Rewrite(model{"": value}, func(_ string, leaf any) any {
		found = found || such(leaf)
		return leaf
	})
	return found
}
