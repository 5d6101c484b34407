package postgresql

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// scramIterations is the server's own default.
const scramIterations = 4096

// PasswordLiteral returns what a statement sends in place of a password: its SCRAM verifier. The
// text itself would reach the server's log on any error, and be taken for a hash if it looked like one.
func (c *Conn) PasswordLiteral(password string) (string, error) {
	salt := make([]byte, 16)
	rand.Read(salt)
	verifier, err := scramVerifier(password, salt)
	c.secrets.Add(verifier)
	return Literal(verifier), err
}

func scramVerifier(password string, salt []byte) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, saslprep(password), salt, scramIterations, sha256.Size)
	if err != nil {
		return "", fmt.Errorf("hashing the password: %w", err)
	}
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", scramIterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), nil
}

// saslprep normalises a password by RFC 4013, as the server and libpq do before they hash one. Like
// them, it applies the RFC's bans before normalising, and leaves a banned password as it is.
func saslprep(password string) string {
	mapped := []rune(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r), r == 0x200B:
			return ' '
		case strings.ContainsRune("\u00AD\u034F\u1806\u180B\u180C\u180D\u200C\u200D\u2060\uFEFF", r), 0xFE00 <= r && r <= 0xFE0F:
			return -1
		}
		return r
	}, password))
	if len(mapped) == 0 || slices.ContainsFunc(mapped, isForbidden) || mixesDirections(mapped) {
		return password
	}
	return norm.NFKC.String(string(mapped))
}

func isForbidden(r rune) bool {
	return slices.ContainsFunc(forbidden[:], func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
}

func mixesDirections(text []rune) bool {
	in := func(classes ...bidi.Class) func(rune) bool {
		return func(r rune) bool {
			properties, _ := bidi.LookupRune(r)
			return slices.Contains(classes, properties.Class())
		}
	}
	rightToLeft := in(bidi.R, bidi.AL)
	return slices.ContainsFunc(text, rightToLeft) &&
		(slices.ContainsFunc(text, in(bidi.L)) || !rightToLeft(text[0]) || !rightToLeft(text[len(text)-1]))
}
