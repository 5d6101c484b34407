package document

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// yamlNumber matches what a YAML 1.1 reader may take for a number: binary, hexadecimal, base 60,
// octal, decimal with or without an exponent, infinity and not-a-number.
var yamlNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?(0b[01_]+|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)+|` +
		`(\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)([eE][-+]?\d+)?|\.(inf|Inf|INF|nan|NaN|NAN))$`)
})

func kindOfUnquoted(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return Bool
	}
	if strings.IndexByte("0123456789+-.", text[0]) >= 0 && yamlNumber().MatchString(text) {
		return Number
	}
	return String
}

// Sent returns a scalar as a stack sends it. That differs from Text where CloudFormation reads an
// unquoted value and spells it anew: 1.10 as 1.1, 010 as 8, yes as true.
func (n *Node) Sent() string {
	switch n.Kind {
	case Bool:
		word := strings.ToLower(n.Text)
		return strconv.FormatBool(word == "true" || word == "yes" || word == "on")
	case Number:
		return respell(strings.ReplaceAll(n.Text, "_", ""))
	default:
		return n.Text
	}
}

func respell(number string) string {
	const longestExact = 100 // big.Int takes quadratic time
	if len(number) <= longestExact {
		if integer, ok := new(big.Int).SetString(number, 0); ok {
			return integer.String()
		}
	}
	if strings.Contains(number, ":") {
		var sum float64
		for part := range strings.SplitSeq(strings.TrimLeft(number, "+-"), ":") {
			digit, _ := strconv.ParseFloat(part, 64)
			sum = sum*60 + digit
		}
		if number[0] == '-' {
			sum = -sum
		}
		return strconv.FormatFloat(sum, 'f', -1, 64)
	}
	value, err := strconv.ParseFloat(number, 64)
	switch size := math.Abs(value); {
	case err != nil && size == 0:
		return strings.TrimLeft(number, "+.")
	case size >= 1e7 || size != 0 && size < 1e-3:
		return strconv.FormatFloat(value, 'E', -1, 64)
	case value == math.Trunc(value):
		return strconv.FormatFloat(value, 'f', 1, 64)
	default:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
}

// Quote returns text as a YAML scalar that CloudFormation reads back unchanged, in a block or
// between brackets. It adds quotes only where they may be needed.
func Quote(text string) string {
	bare := text != "" && kindOfUnquoted(text) == String
	for i, c := range []byte(text) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		bare = bare && (letter || i > 0 && strings.IndexByte("0123456789_./-", c) >= 0)
	}
	if bare {
		return text
	}
	return strconv.Quote(text)
}
