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

	"github.com/xdg-go/stringprep"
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

// saslprep normalises a password by RFC 4013, as the server and libpq do before they hash one. Unlike
// the library's profile, they apply the bans before normalising, and leave a banned password as it is.
func saslprep(password string) string {
	mapped := []rune(strings.Map(func(r rune) rune {
		if stringprep.TableC1_2.Contains(r) {
			return ' '
		}
		if _, dropped := stringprep.TableB1.Map(r); dropped || r == 0x1806 { // The library's table lacks this one.
			return -1
		}
		return r
	}, password))
	holds := func(set stringprep.Set) bool { return slices.ContainsFunc(mapped, set.Contains) }
	if len(mapped) == 0 || slices.ContainsFunc(stringprep.SASLprep.Prohibits, holds) {
		return password
	}
	if rightToLeft := stringprep.TableD1; holds(rightToLeft) &&
		(holds(stringprep.TableD2) || !rightToLeft.Contains(mapped[0]) || !rightToLeft.Contains(mapped[len(mapped)-1])) {
		return password
	}
	return norm.NFKC.String(string(mapped))
}
