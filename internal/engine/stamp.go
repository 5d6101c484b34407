package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// A stamp of version 1 is a digest of the Create's token. One of version 2 is as long: it has the
// start of that digest, and then a mark, which is a digest of the stack's id. Both are digests
// because the vendor's other users can see them.
const (
	stampV1   = "outboard_v1_"
	stampV2   = "outboard_v2_"
	stampForm = stampV1 + `[0-9a-f]{32}|` + stampV2 + `[0-9a-f]{20}_[0-9a-f]{11}`
	// requestEnd is where the part that both versions share ends.
	requestEnd = len(stampV2) + 20
)

var (
	wholeStamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + stampForm + `)$`) })
	// stampInText matches anywhere in a text, because people go on typing below a stamp.
	stampInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(` + stampForm + `)\]`) })
)

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// stampOf returns an operation's stamp. It has no mark if stack is "".
func stampOf(token, stack string) string { return markedFor(stampV1+digestOf(token)[:32], stack) }

func markedFor(stamp, stack string) string {
	if stack == "" {
		return stamp
	}
	return stampV2 + stamp[len(stampV2):requestEnd] + "_" + digestOf(stack)[:11]
}

// IsStamp tells a stamp from any other text in its place.
func IsStamp(text string) bool { return wholeStamp().MatchString(text) }

// sameRequest overlooks the version, since an operation can outlast the release that began it.
func sameRequest(text, stamp string) bool {
	return IsStamp(text) && text[len(stampV1):requestEnd] == stamp[len(stampV1):requestEnd]
}

func hasMark(text string) bool { return strings.HasPrefix(text, stampV2) && IsStamp(text) }

// MarkedBy reports whether text is a stamp with the stack's mark.
func MarkedBy(text, stack string) bool { return hasMark(text) && text == markedFor(text, stack) }

// MarkedByAnother reports whether text is a stamp with the mark of any other stack.
func MarkedByAnother(text, stack string) bool { return hasMark(text) && !MarkedBy(text, stack) }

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

// keepingStamp returns the properties of an Update, so that it leaves the object with the given stamp.
func (i Identity) keepingStamp(desired properties, live Object, stamp string) properties {
	text, renews := i.withoutStamp(live.Model)[i.StampIn], stamp != i.stampOn(live)
	kept := jsonvalue.Without(desired)
	switch wanted := desired[i.StampIn]; {
	case i.StampIn == "", wanted == nil && !renews:
	case wanted == text && !renews:
		kept[i.StampIn] = live.Model[i.StampIn]
	default:
		kept[i.StampIn] = cmp.Or(wanted, text)
		kept = i.withStamp(kept, stamp)
	}
	return kept
}
