package postgresql

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

func TestVerifiersEqualTheServersOwn(t *testing.T) {
	passwords := []string{"plain", "ﬁ²", "e\u0301", "no\u00a0break", "so\u00adft", "\u00ad", "zero\u200bwidth", "²🙂", "²\t", "אב\u00a0ג", "א²", "aא\u00a0"}
	r := rand.New(rand.NewPCG(3, 4))
	pieces := []rune("aZ9 '\\éß名ﬁ²Ⅸ\u212b\u0301\u0340\u00a0\u3000\u1680\u00ad\u1806\u180e\u200b\u200d\ufe0f\u2028\ue000\ufffd\u0221\u1d2cאع🙂")
	for range 60 {
		password := make([]rune, 1+r.IntN(3))
		for i := range password {
			password[i] = pieces[r.IntN(len(pieces))]
		}
		passwords = append(passwords, string(password))
	}
	dbtest.Each(t, []dbtest.Kind{dbtest.PostgreSQL}, func(t *testing.T, server *dbtest.Server) {
		for i, password := range passwords {
			server.Exec(t, "", "DROP ROLE IF EXISTS hashed; CREATE ROLE hashed PASSWORD "+Literal(password))
			want := server.Query(t, "", "SELECT rolpassword FROM pg_authid WHERE rolname = 'hashed'")[0]
			salt, _ := base64.StdEncoding.DecodeString(strings.FieldsFunc(want, func(r rune) bool { return r == '$' || r == ':' })[2])
			if got, err := scramVerifier(password, salt); got != want {
				t.Errorf("password %d, %+q: got %s (%v), want %s", i, password, got, err, want)
			}
		}
	})
}

func TestTheLockKeyIsPinned(t *testing.T) {
	if got := lockKey(""); got != "2700931212938913826" {
		t.Errorf("got %s", got)
	}
}
