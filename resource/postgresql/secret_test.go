package postgresql_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
	"github.com/outboard-cfn/outboard/resource/postgresql/internal/postgresqltest"
	"github.com/outboard-cfn/outboard/resource/postgresql/role"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

func TestTheIdAloneLeadsToAServerNamedBySecret(t *testing.T) {
	moto := testenv.StartMoto(t)
	env := engine.Env{AWS: func(context.Context) (aws.Config, error) { return moto.Config(), nil }}
	postgresqltest.Each(t, func(t *testing.T, s postgresqltest.Server) {
		store := func(folder string, secret dbstack.Model) string {
			return moto.StoreSecret(t, folder+rand.Text(), jsonvalue.Text(secret))
		}
		master := store("rds!", dbstack.Model{"username": s.Admin.Name, "password": s.Admin.Password})
		access := store("db/", dbstack.Model{"host": s.Host, "port": s.Port, "masterarn": master})

		secrets := "arn:aws:secretsmanager:" + testenv.Region + ":" + testenv.Account + ":secret:"
		config := jsonvalue.Text(dbstack.Model{"PostgreSQL": dbstack.Model{
			"AllowedSecretPrefixes": []string{secrets + "db/", secrets + "rds!"}, "AllowedMasterHosts": []string{s.Host}, "CaCertificate": s.CA,
		}})
		handle := func(action engine.Action, m dbstack.Model) engine.Event {
			return role.Type.Handle(t.Context(), env, engine.Request{
				Action: action, Token: rand.Text(), Properties: jsonvalue.Raw(m), Config: json.RawMessage(config),
			})
		}

		created := handle(engine.Create, dbstack.Model{"Server": access, "Name": "app", "Password": postgresqltest.Password})
		s.Allows(t, "app", "")
		key := dbstack.Model{"Id": engine.IDOf(created.ResourceModel)}
		if read := handle(engine.Read, key); read.ResourceModel["Server"] != access {
			t.Fatalf("create gave %+v, and read %+v", created, read)
		}

		if _, err := moto.Secrets().DeleteSecret(t.Context(), &secretsmanager.DeleteSecretInput{SecretId: &master, ForceDeleteWithoutRecovery: new(true)}); err != nil {
			t.Fatal(err)
		}
		if err := engine.ErrorOf(handle(engine.Delete, key)); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("without the secret, delete gave %s (%v), though the role is still there", fault.CodeOf(err), err)
		}
	})
}
