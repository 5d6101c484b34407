package check

import (
	"iter"
	"slices"

	"github.com/outboard-cfn/outboard/internal/template"
)

// maxVariants bounds the work on a resource with an absurd number of conditions.
const maxVariants = 200

// variants yields v with one side of one undecided Fn::If at a time. The other conditions
// stay undecided, so no two sides that exclude each other are ever judged together.
func variants(v template.Value) iter.Seq[template.Value] {
	return func(yield func(template.Value) bool) {
		count := 0
		vary(v, func(variant template.Value) bool {
			count++
			return count <= maxVariants && yield(variant)
		})
	}
}

func vary(v template.Value, yield func(template.Value) bool) bool {
	for _, option := range v.Options {
		if !yield(option) || !vary(option, yield) {
			return false
		}
	}
	for i, item := range v.Items {
		if !vary(item, func(other template.Value) bool {
			changed := v
			changed.Items = slices.Clone(v.Items)
			changed.Items[i] = other
			return yield(changed)
		}) {
			return false
		}
	}
	for i, field := range v.Fields {
		if !vary(field.Value, func(other template.Value) bool {
			changed := v
			changed.Fields = slices.Clone(v.Fields)
			changed.Fields[i].Value = other
			return yield(changed)
		}) {
			return false
		}
	}
	return true
}
