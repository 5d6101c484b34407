package jsonvalue

import (
	"errors"
	"fmt"
)

// Limits on what comes from outside. The largest real properties have some thousand values, 6 deep.
const (
	mostBytes   = 1 << 20
	mostValues  = 20_000
	mostDepth   = 32
	longestPath = 1024
)

// ErrTooLarge is wrapped by the error for a document past one of the limits.
var ErrTooLarge = errors.New("too large")

// Bounded is Object for a document from outside. What it accepts is cheap to walk and to name the paths of.
func Bounded(text []byte) (map[string]any, error) {
	if len(text) > mostBytes {
		return nil, fmt.Errorf("%w, at more than 1 MiB", ErrTooLarge)
	}
	object, err := Object(text)
	if err != nil {
		return nil, err
	}
	if err := new(census).count(object, 0, 0); err != nil {
		return nil, err
	}
	return object, nil
}

type census struct{ values int }

func (c *census) count(value any, depth, path int) error {
	switch c.values++; {
	case c.values > mostValues:
		return fmt.Errorf("%w, with more than %d values", ErrTooLarge, mostValues)
	case depth > mostDepth:
		return fmt.Errorf("%w, with values nested more than %d deep", ErrTooLarge, mostDepth)
	case path > longestPath:
		return fmt.Errorf("%w, with a path of keys longer than %d bytes", ErrTooLarge, longestPath)
	}
	object, _ := value.(map[string]any)
	for key, member := range object {
		if err := c.count(member, depth+1, path+len(key)); err != nil {
			return err
		}
	}
	list, _ := value.([]any)
	for _, item := range list {
		if err := c.count(item, depth+1, path); err != nil {
			return err
		}
	}
	return nil
}
