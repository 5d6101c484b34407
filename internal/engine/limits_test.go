package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
)

func unknownKeys(count int) string {
	var members strings.Builder
	for i := range count {
		fmt.Fprintf(&members, `"k%d": 1, `, i)
	}
	return members.String()
}

func TestPropertiesPastALimitAreRefusedButCanBeRolledBack(t *testing.T) {
	for want, members := range map[string]string{
		"nested more than 32 deep": `"Colour": ` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + ", ",
		"more than 1 MiB":          unknownKeys(400_000),
		"more than 20000 values":   unknownKeys(20_000),
		"longer than 1024 bytes":   `"` + strings.Repeat("k", 2000) + `": 1, `,
		"and 980 more":             unknownKeys(1000),
	} {
		inShop(t, func(s *shop) {
			events := s.run(engine.Create, `{`+members+`"Name": "bolt"}`)
			if s.expect(events, "InvalidRequest", want); len(events.last().Message) > 4000 {
				t.Errorf("%s: the message has %d bytes", want, len(events.last().Message))
			}
			s.holdsBolt("")
			large := `{` + members + `"Id": "` + widgetID + `"}`
			s.expect(s.run(engine.Update, `{"Id": "`+widgetID+`", "Name": "bolt"}`, large), "SUCCESS+")
			s.expect(s.run(engine.Delete, large), "SUCCESS")
		})
	}
}
