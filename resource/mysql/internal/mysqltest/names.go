package mysqltest

import (
	"math/rand/v2"
	"strings"
)

// AwkwardName returns a name that every server can store, made of what quoting gets wrong.
func AwkwardName(r *rand.Rand) string {
	pieces := []string{`'`, `"`, "`", `\`, `%`, `_`, `/`, `|`, ` `, `:`, `;`, `-- `, `/*`, `?`, `@`, `.`, `*`, `a`, `Z`, `é`, `ß`, `名`}
	text := make([]string, 2+r.IntN(8))
	for i := range text {
		text[i] = pieces[r.IntN(len(pieces))]
	}
	return "x" + strings.Join(text, "") + "y"
}

// RiskyName is an AwkwardName that may also hold what a server changes or cannot store.
func RiskyName(r *rand.Rand) string {
	name := strings.Trim(AwkwardName(r), "xy")
	risks := []string{"", "", "", "", name + " ", " " + name, "'" + name + "'", name + "🙂", name + "\n", name + "\u00a0", name + `\`}
	if risk := risks[r.IntN(len(risks))]; risk != "" {
		return risk
	}
	return name
}
