package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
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
	Kind           Kind
	Key            []string
	Name           string
	StampIn        string
	StampSeparator string
	OwnStamp       bool
	DraftName      func(name, suffix string) string
}

const stampPrefix = "outboard_v1_"

// stampOf hashes the token because stamps are visible to other users of the vendor.
func stampOf(token string) string {
	digest := sha256.Sum256([]byte(token))
	return stampPrefix + hex.EncodeToString(digest[:16])
}

// stampInText matches a stamp anywhere in a text, because people go on typing below it.
var stampInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(` + stampPrefix + `[0-9a-f]{32})\]`) })

func (i Identity) hasStamps() bool { return i.StampIn != "" || i.OwnStamp }

// usesDrafts reports whether a temporary name has to do a stamp's work.
func (i Identity) usesDrafts() bool { return i.Kind == UniqueName && !i.hasStamps() }

// draftName is what an object is called until CloudFormation has been told its Id.
func (i Identity) draftName(m properties, stamp string) string {
	suffix := "outboard-v1-" + strings.TrimPrefix(stamp, stampPrefix)[:16]
	if i.DraftName == nil {
		return suffix
	}
	return i.DraftName(textOf(m, i.Name), suffix)
}

// stampOn returns the stamp that an object bears, or "".
func (i Identity) stampOn(object Object) string {
	if match := stampInText().FindStringSubmatch(textOf(object.Model, i.StampIn)); match != nil {
		return match[1]
	}
	return object.Stamp
}

// withStamp returns m with a stamp at the end of its text.
func (i Identity) withStamp(m properties, stamp string) properties {
	m = jsonvalue.Without(m)
	if i.StampIn != "" && stamp != "" {
		text := textOf(m, i.StampIn)
		if text != "" {
			text += cmp.Or(i.StampSeparator, " ")
		}
		m[i.StampIn] = text + "[" + stamp + "]"
	}
	return m
}

// withoutStamp returns m as its user wrote it.
func (i Identity) withoutStamp(m properties) properties {
	m = jsonvalue.Without(m)
	if text, present := m[i.StampIn].(string); present {
		separator := cmp.Or(i.StampSeparator, " ")
		pieces := stampInText().Split(text, -1)
		for n, piece := range pieces[:len(pieces)-1] {
			var cut bool
			// A browser sends a form's line breaks with carriage returns.
			if pieces[n], cut = strings.CutSuffix(piece, strings.ReplaceAll(separator, "\n", "\r\n")); !cut {
				pieces[n] = strings.TrimSuffix(piece, separator)
			}
		}
		m[i.StampIn] = strings.Join(pieces, "")
	}
	return m
}

// keepingStamp returns the properties of an Update, so that it leaves the live stamp in place.
func (i Identity) keepingStamp(desired properties, live Object) properties {
	if desired[i.StampIn] == nil {
		return desired
	}
	kept := i.withStamp(desired, i.stampOn(live))
	if stored := live.Model[i.StampIn]; stored != nil && i.withoutStamp(live.Model)[i.StampIn] == desired[i.StampIn] {
		kept[i.StampIn] = stored
	}
	return kept
}

func textOf(m properties, name string) string {
	text, _ := m[name].(string)
	return text
}
