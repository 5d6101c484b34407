package opsgenie_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/reststack"
	"github.com/outboard-cfn/outboard/resource/opsgenie/integration"
	"github.com/outboard-cfn/outboard/resource/opsgenie/internal/opsgenietest"
	"github.com/outboard-cfn/outboard/resource/opsgenie/opsgeniesim"
	"github.com/outboard-cfn/outboard/resource/opsgenie/team"
	"github.com/outboard-cfn/outboard/resource/opsgenie/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

type (
	model   = reststack.Model
	stack   = reststack.Stack
	account = opsgeniesim.Server
)

var types = []*engine.Type{user.Type, team.Type, integration.Type}

func likeliest(t *testing.T, test func(*stack, *account)) {
	t.Helper()
	reststack.Run(t, func() *account { return opsgenietest.Account(opsgeniesim.Options{}) }, test)
}

func first(s *stack, t *engine.Type) *reststack.Object {
	s.Helper()
	return s.Create(t, s.Input(strings.ToLower(t.Resource())+"/inputs/inputs_1_create.json"))
}

func TestCallsAndCallbacksDoNotRise(t *testing.T) {
	likeliest(t, func(s *stack, _ *account) {
		// Reads, writes and callbacks, of a Create, a Read, an Update of nothing, an Update and a Delete.
		for i, want := range []string{
			"[[2,1,0],[1,0,0],[2,0,0],[2,1,0],[1,1,0]]",
			"[[2,1,0],[1,0,0],[2,0,0],[2,2,0],[3,1,0]]",
			"[[3,2,1],[1,0,0],[2,0,0],[2,2,0],[1,1,0]]",
		} {
			s.Equal(types[i].Name(), jsonvalue.Text(s.Life(types[i])), want)
		}
	})
}

func TestEitherSideOfEachUnconfirmedFact(t *testing.T) {
	for name, options := range sim.Switches[opsgeniesim.Options]() {
		t.Run(name, func(t *testing.T) {
			reststack.Run(t, func() *account { return opsgenietest.Account(options) }, func(s *stack, og *account) {
				before := og.Inventory()
				for _, subject := range types {
					s.Life(subject)
				}
				s.Refused(first(s, team.Type).Update(model{"Name": "Payments 5"}), fault.AlreadyExists, "already exists")
				s.Equal("objects left besides that team", len(og.Inventory()), len(before)+1)
			})
		})
	}
}

func TestRequestsAndRepliesFitTheSpecification(t *testing.T) {
	spec := reststack.LoadSpec(t, "opsgenie")
	likeliest(t, func(s *stack, _ *account) {
		s.Front = spec.Watch
		for _, subject := range types {
			s.Life(subject)
		}
	})
	spec.Expect(t)
}

func TestRecordedObjectsAreRead(t *testing.T) {
	var lists []struct {
		Items []model `json:"data_items"`
	}
	if err := json.Unmarshal(reststack.VendorFile(t, "opsgenie", "recorded-lists.json"), &lists); err != nil {
		t.Fatal(err)
	}
	likeliest(t, func(s *stack, _ *account) {
		for i, c := range []struct {
			subject *engine.Type
			want    model
		}{
			{team.Type, model{"Name": "old_team", "Description": "", "Members": []any{}}},
			{user.Type, model{"Username": "user@example.com", "FullName": "Example User", "Role": "Owner", "TimeZone": "America/Sao_Paulo", "Locale": "en_US", "Tags": []any{}}},
		} {
			item := lists[i].Items[0]
			s.Front = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				_, _ = w.Write(jsonvalue.Raw(model{"data": item}))
			}
			o := &reststack.Object{Stack: s, Type: c.subject, ID: "opsgenie-" + strings.ToLower(c.subject.Resource()) + ":v1:" + item["id"].(string)}
			s.Must(o.Read())
			s.Equal(o.ID, jsonvalue.Without(o.Live, c.subject.Schema().ReadOnly...), c.want)
		}
	})
}

func TestAnUpdateKeepsWhatNoPropertyCovers(t *testing.T) {
	likeliest(t, func(s *stack, og *account) {
		made := s.Create(integration.Type, model{"Name": "bare", "IntegrationType": "API", "OwnerTeamId": opsgenietest.ID(5)})
		s.Equal("a new one's settings", jsonvalue.Only(made.Live, "Enabled", "AllowWriteAccess", "Responders"), model{"Enabled": true, "AllowWriteAccess": true, "Responders": []any{}})
		og.Set("integrations", made.VendorID(), model{"tags": []any{"by hand"}})
		s.Must(made.Update(model{"Name": "renamed"}))
		s.Equal("the tags", og.Get("integrations", made.VendorID())["tags"], []any{"by hand"})
		s.Refused(made.Update(model{"OwnerTeamId": opsgenietest.ID(6)}), fault.NotUpdatable, "OwnerTeamId")
		s.Refused(made.Update(model{"KeySecretArn": "arn:aws:secretsmanager:us-east-1:123456789012:secret:late"}), fault.InvalidRequest, "Remove KeySecretArn")
	})
}

func TestAKeyThatWasLostIsMadeAgain(t *testing.T) {
	for name, lose := range map[string]func(*stack){
		"with the reply": func(s *stack) {
			s.Front = func(w http.ResponseWriter, r *http.Request, vendor http.Handler) {
				if r.Method != http.MethodPost {
					vendor.ServeHTTP(w, r)
					return
				}
				s.Front = nil
				vendor.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusBadGateway)
			}
		},
		"on its way to the secret": func(s *stack) {
			refusals := 3 // as often as AWS's client tries
			s.Secrets.Fail(func(call sim.Call) int {
				if strings.Contains(call.Body, "SecretString") && refusals > 0 {
					refusals--
					return http.StatusServiceUnavailable
				}
				return 0
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			likeliest(t, func(s *stack, og *account) {
				before := len(og.Inventory())
				lose(s)
				made := first(s, integration.Type)
				key := og.Get("integrations", made.VendorID())["apiKey"]
				s.Equal("the secret", s.Secret(made.Properties["KeySecretArn"].(string)),
					model{"outboard": 1, "owner": made.VendorID(), "key": key, "url": "https://api.opsgenie.com/v1/json/cloudwatch?apiKey=" + key.(string)})
				s.Equal("integrations made and kept", []int{s.Spent()[1], len(og.Inventory()) - before}, []int{4, 1})

				const moved = "arn:aws:secretsmanager:us-east-1:123456789012:secret:moved"
				s.Must(made.Update(model{"KeySecretArn": moved}))
				s.Equal("the key in a new secret", s.Secret(moved)["key"], key)
			})
		})
	}
}

func TestAKeyThatMayNotBeWrittenLeavesNoIntegration(t *testing.T) {
	likeliest(t, func(s *stack, og *account) {
		before := og.Inventory()
		s.Secrets.Fail(func(call sim.Call) int {
			return map[bool]int{true: http.StatusForbidden}[strings.Contains(call.Body, "SecretString")]
		})
		_, err := s.Try(integration.Type, s.Input("integration/inputs/inputs_1_create.json"))
		s.Refused(err, fault.AccessDenied, "cannot write")
		s.Equal("the account", og.Inventory(), before)
	})
}

func TestDeleteNamesWhatBlocksItAndEditsNothing(t *testing.T) {
	likeliest(t, func(s *stack, og *account) {
		person := first(s, user.Type)
		group := s.Create(team.Type, model{"Name": "Holder", "Members": []any{model{"UserId": person.VendorID(), "Role": "user"}}})
		s.Create(integration.Type, model{"Name": "owned", "IntegrationType": "API", "OwnerTeamId": group.VendorID()})
		before := og.Inventory()
		s.Refused(person.Delete(), fault.InvalidRequest, `the team "Holder"`)
		s.Refused(group.Delete(), fault.InvalidRequest, "(owned)")
		s.Equal("the account", og.Inventory(), before)
		s.Must(group.Update(model{"Members": []any{}}))
		s.Must(person.Delete())
	})
}

func TestAnUnknownAddressIsNoDeletion(t *testing.T) {
	likeliest(t, func(s *stack, og *account) {
		made := first(s, team.Type)
		s.Front = func(w http.ResponseWriter, r *http.Request, vendor http.Handler) {
			r.URL.Path = "/v2/moved"
			vendor.ServeHTTP(w, r)
		}
		s.Refused(made.Read(), fault.InvalidTypeConfiguration, "No handler found")
		og.Migrate()
		s.Front, s.Settings["OrgId"] = nil, "another"
		s.Refused(made.Read(), fault.InvalidTypeConfiguration, "OrgId")
	})
}

func TestAStackOutlivesTheMigration(t *testing.T) {
	for _, product := range []string{"jsm", "compass"} {
		likeliest(t, func(s *stack, og *account) {
			person := first(s, user.Type)
			group := s.Create(team.Type, model{"Name": "Payments", "Members": []any{model{"UserId": person.VendorID(), "Role": "admin"}}})
			alarms := s.Create(integration.Type, reststack.With(s.Input("integration/inputs/inputs_1_create.json"), model{"OwnerTeamId": group.VendorID()}))
			arn := alarms.Properties["KeySecretArn"].(string)
			key := s.Secret(arn)["key"].(string)

			og.Migrate()
			s.Settings["Product"] = product
			s.Refused(person.Read(), fault.InvalidRequest, "DeletionPolicy: Retain")
			s.Refused(person.Delete(), fault.InvalidRequest, "DeletionPolicy: Retain")

			s.Must(group.Read())
			admin, newcomer := opsgeniesim.AccountID(person.VendorID()), opsgeniesim.AccountID("new")
			s.Equal("the members", group.Live["Members"], []any{model{"UserId": admin}})
			s.Refused(group.Update(model{"Name": "Billing"}), fault.InvalidRequest, "Atlassian account id")
			s.Must(group.Update(model{"Name": "Billing", "Members": []any{model{"UserId": admin, "Role": "admin"}, model{"UserId": newcomer}}}))
			s.Refused(group.Update(model{"Members": []any{model{"UserId": newcomer, "Role": "admin"}}}), fault.InvalidRequest, "leave Role out")
			s.Refused(group.Update(model{"Members": []any{model{"UserId": "nobody"}}}), fault.InvalidRequest, "would not add nobody")
			s.Must(group.Update(model{"Members": []any{model{"UserId": admin}, model{"UserId": newcomer}}}))

			s.Must(alarms.Read())
			s.Refused(alarms.Update(model{"Name": "renamed"}), fault.InvalidRequest, "Responders")
			s.Must(alarms.Update(model{"Name": "renamed", "Responders": nil, "AllowReadAccess": true}))
			s.Equal("the url", s.Secret(arn)["url"], "https://api.atlassian.com/jsm/ops/integration/v1/json/cloudwatch?apiKey="+key)
			s.Must(alarms.Delete())
			s.Must(group.Delete())
			s.Equal("what is left", []any{og.Get("teams", group.VendorID()), og.Get("integrations", alarms.VendorID())}, []any{nil, nil})
		})
	}
}

func TestANewTeamOnTheSuccessor(t *testing.T) {
	likeliest(t, func(s *stack, og *account) {
		og.Migrate()
		_, err := s.Try(team.Type, model{"Name": "Payments"})
		s.Refused(err, fault.InvalidRequest, "Role: admin")
		var members []any
		for _, name := range []string{"a", "b", "c"} {
			members = append(members, model{"UserId": opsgeniesim.AccountID(name)})
		}
		s.Front = func(w http.ResponseWriter, r *http.Request, vendor http.Handler) {
			if strings.HasSuffix(r.URL.Path, "enable-ops") { // The site is busy with another team.
				s.Front = nil
				http.Error(w, `{"errors": [{"title": "A request is already being processed"}]}`, http.StatusBadRequest)
				return
			}
			vendor.ServeHTTP(w, r)
		}
		made := s.Create(team.Type, model{"Name": "Payments", "Members": append([]any{reststack.With(members[0].(model), model{"Role": "admin"})}, members[1:]...)})
		s.Must(made.Read())
		s.Equal("the members, without whoever made it", made.Live["Members"], members)

		og.Remove("teams", made.VendorID()) // as a merger does
		og.Add("teams", model{"id": "merged", "name": "Payments"})
		s.Refused(made.Read(), fault.NotFound, "")
	})
}
