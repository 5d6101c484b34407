package engine

import (
	"strings"
)

// Kind is sdk.Kind.
type Kind int

// The kinds, as package sdk describes them.
const (
	Named Kind = iota + 1
	Stamped
	UniqueName
	Upsert
)

// Identity is sdk.Identity.
type Identity struct {
	Kind Kind
	// The last Added parts of Key are left out of an Id while all of them are absent.
	Key            []string
	Added          int
	Name           string
	StampIn        string
	StampSeparator string
	OwnStamp       bool
	DraftName      func(name, suffix string) string
}

func (i Identity) hasStamps() bool { return i.StampIn != "" || i.OwnStamp }

// usesDrafts reports whether a temporary name has to do a stamp's work.
func (i Identity) usesDrafts() bool {
	return (i.Kind == UniqueName || i.Kind == Stamped && i.Name != "") && !i.hasStamps()
}

// draftName is what an object is called until CloudFormation has been told its Id.
func (i Identity) draftName(m properties, stamp string) string {
	suffix := "outboard-v1-" + strings.TrimPrefix(stamp, stampV1)[:16]
	if i.DraftName == nil {
		return suffix
	}
	return i.DraftName(textOf(m, i.Name), suffix)
}

func textOf(m properties, name string) string {
	text, _ := m[name].(string)
	return text
}
