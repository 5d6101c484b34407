package sim

import (
	"iter"
	"reflect"
)

// Switches yields, for each field of the struct O, its name and an O in which only that field is on.
// All of O's fields are booleans. A test that ranges over them meets every switch that is added later.
func Switches[O any]() iter.Seq2[string, O] {
	return func(yield func(string, O) bool) {
		fields := reflect.TypeFor[O]()
		for i := range fields.NumField() {
			var options O
			reflect.ValueOf(&options).Elem().Field(i).SetBool(true)
			if !yield(fields.Field(i).Name, options) {
				return
			}
		}
	}
}
