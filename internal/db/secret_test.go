package db

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestServersNamedBySecret(t *testing.T) {
	moto := testenv.StartMoto(t)
	aws := moto.Config()
	store := func(folder, format string, args ...any) string {
		return moto.StoreSecret(t, folder+rand.Text(), fmt.Sprintf(format, args...))
	}
	prefix := "arn:aws:secretsmanager:" + testenv.Region + ":" + testenv.Account + ":secret:db/"
	config := Config{AllowedSecretPrefixes: []string{"", prefix}, AllowedMasterHosts: []string{"127.0.0.2", "*.Ours.localhost"}, Tls: "require"}

	const whole = `{"engine": "postgres", "host": "localhost", "port": 6543, "username": "admin", "password": "first-password", "extra": [1]}`
	master, outsider := store("db/", whole), store("other/", whole)
	managed := store("db/", `{"username": "master", "password": "managed-password"}`)
	via := func(host, master string) string {
		return store("db/", `{"host": %q, "username": "app", "password": "app-password", "masterarn": %q}`, host, master)
	}

	t.Run("logins", func(t *testing.T) {
		for arn, want := range map[string]string{
			master: "admin first-password localhost:6543",
			store("db/", `{"host": "::1", "port": "77", "username": "u", "password": "pass\"word"}`): `u pass"word [::1]:77`,
			via("LOCALHOST", master):          "admin first-password LOCALHOST:5432",
			via("127.0.0.2", managed):         "master managed-password 127.0.0.2:5432",
			via("db.ours.localhost", managed): "master managed-password db.ours.localhost:5432",
		} {
			env := envWith(aws)
			server, err := config.Resolve(t.Context(), env, PostgreSQL, arn)
			if err != nil {
				t.Fatal(err)
			}
			if got := server.Username + " " + server.Password + " " + server.Address(); got != want || !server.TLS.InsecureSkipVerify {
				t.Errorf("got %s, want %s with the section's Tls", got, want)
			}
			if env.Secrets.Hide(server.Password) == server.Password {
				t.Errorf("%s is not among the secrets", server.Password)
			}
		}
	})

	t.Run("refusals", func(t *testing.T) {
		for _, test := range []struct {
			arn  string
			code fault.Code
			want string
		}{
			{outsider, fault.AccessDenied, "PostgreSQL.AllowedSecretPrefixes"},
			{via("localhost", outsider), fault.AccessDenied, outsider + " is not one that templates may use"},
			{via("127.0.0.3", master), fault.AccessDenied, "PostgreSQL.AllowedMasterHosts"},
			{via("notours.localhost", managed), fault.AccessDenied, "PostgreSQL.AllowedMasterHosts"},
			{prefix + "absent-AbCdEf", fault.InvalidRequest, "cannot read the secret"},
			{via("localhost", prefix+"absent-AbCdEf"), fault.InvalidRequest, "cannot read the secret"},
			{managed, fault.InvalidRequest, `this ARN as "masterarn"`},
			{store("db/", "bare-password"), fault.InvalidRequest, "not a JSON object"},
			{store("db/", `{"host": "localhost", "Username": "u", "Password": "p"}`), fault.InvalidRequest, "in lower case"},
			{store("db/", `{"host": "localhost", "port": "x"}`), fault.InvalidRequest, "not a whole number"},
			{store("db/", `{"engine": "mariadb"}`), fault.InvalidRequest, `for the engine "mariadb"`},
		} {
			_, err := config.Resolve(t.Context(), envWith(aws), PostgreSQL, test.arn)
			wantFault(t, err, test.code, test.want)
			if strings.Contains(fmt.Sprint(err), "-password") {
				t.Errorf("a password is in %q", err)
			}
		}
		_, err := config.Resolve(t.Context(), engine.Env{}.Complete(), PostgreSQL, master)
		wantFault(t, err, fault.InvalidCredentials, "without AWS credentials")
		_, err = config.Resolve(t.Context(), envWith(testenv.AWSConfig(testenv.NoAWS(t))), PostgreSQL, master)
		wantFault(t, err, fault.AccessDenied, "cannot read the secret")
	})

	t.Run("a rotated password is used at once", func(t *testing.T) {
		moto.ChangeSecret(t, master, strings.Replace(whole, "first", "second", 1))
		server, err := config.Resolve(t.Context(), envWith(aws), PostgreSQL, master)
		if err != nil || server.Password != "second-password" {
			t.Errorf("got %v, %v", server, err)
		}
	})
}
