package pagerduty_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/reststack"
	"github.com/outboard-cfn/outboard/resource/pagerduty/escalationpolicy"
	"github.com/outboard-cfn/outboard/resource/pagerduty/integration"
	"github.com/outboard-cfn/outboard/resource/pagerduty/internal/pagerdutytest"
	"github.com/outboard-cfn/outboard/resource/pagerduty/pagerdutysim"
	"github.com/outboard-cfn/outboard/resource/pagerduty/schedule"
	"github.com/outboard-cfn/outboard/resource/pagerduty/service"
	"github.com/outboard-cfn/outboard/resource/pagerduty/team"
	"github.com/outboard-cfn/outboard/resource/pagerduty/teammembership"
	"github.com/outboard-cfn/outboard/resource/pagerduty/user"
	"github.com/outboard-cfn/outboard/sdk/fault"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

type (
	model   = reststack.Model
	stack   = reststack.Stack
	account = pagerdutysim.Server
)

var types = []*engine.Type{team.Type, user.Type, teammembership.Type, escalationpolicy.Type, schedule.Type, service.Type, integration.Type}

func with(t *testing.T, options pagerdutysim.Options, test func(*stack, *account)) {
	t.Helper()
	reststack.Run(t, func() *account { return pagerdutytest.Account(options) }, test)
}

func likeliest(t *testing.T, test func(*stack, *account)) {
	t.Helper()
	with(t, pagerdutysim.Options{}, test)
}

func first(s *stack, t *engine.Type) *reststack.Object {
	s.Helper()
	return s.Create(t, s.Input(strings.ToLower(t.Resource())+"/inputs/inputs_1_create.json"))
}

func TestCallsAndCallbacksDoNotRise(t *testing.T) {
	likeliest(t, func(s *stack, _ *account) {
		// Reads, writes and callbacks, of a Create, a Read, an Update of nothing, an Update and a Delete.
		for i, want := range []string{
			"[[3,1,0],[1,0,0],[2,0,0],[2,1,0],[2,1,0]]",
			"[[3,1,0],[1,0,0],[2,0,0],[2,1,0],[2,1,0]]",
			"[[4,1,1],[2,0,0],[4,0,0],[4,1,0],[4,1,0]]",
			"[[3,1,0],[1,0,0],[2,0,0],[2,1,0],[2,1,0]]",
			"[[2,1,0],[1,0,0],[2,0,0],[2,1,0],[3,1,0]]",
			"[[2,1,0],[1,0,0],[2,0,0],[2,1,0],[2,1,0]]",
			"[[4,2,1],[1,0,0],[2,0,0],[2,1,0],[2,1,0]]",
		} {
			s.Equal(types[i].Name(), jsonvalue.Text(s.Life(types[i])), want)
		}
	})
}

func TestEitherSideOfEachUnconfirmedFact(t *testing.T) {
	for name, options := range sim.Switches[pagerdutysim.Options]() {
		t.Run(name, func(t *testing.T) {
			with(t, options, func(s *stack, pd *account) {
				before := pd.Inventory()
				for _, subject := range types {
					if subject == escalationpolicy.Type && options.NoStrategies {
						policy := first(s, subject)
						s.Refused(policy.Update(s.Input("escalationpolicy/inputs/inputs_1_update.json")), fault.ServiceLimitExceeded, "plan")
						s.Must(policy.Delete())
					} else {
						s.Life(subject)
					}
				}
				s.Equal("what is left", pd.Inventory(), before)
			})
		})
	}
}

func TestABadKeyIsNeverTakenForADeletion(t *testing.T) {
	for code, options := range map[fault.Code]pagerdutysim.Options{fault.InvalidCredentials: {}, fault.ServiceInternalError: {BadKeyIs404: true}} {
		with(t, options, func(s *stack, _ *account) {
			made := first(s, team.Type)
			s.Settings["Token"] = "another"
			s.Refused(made.Read(), code, "credentials")
			s.Refused(made.Delete(), code, "credentials")
		})
	}
}

func TestScopedOAuthInBothRegions(t *testing.T) {
	for region, host := range map[string]string{"us": "events.pagerduty.com", "eu": "events.eu.pagerduty.com"} {
		likeliest(t, func(s *stack, pd *account) {
			s.Settings = model{"Token": nil, "OAuthClientId": pagerdutysim.ClientID, "OAuthClientSecret": pagerdutysim.ClientSecret, "Subdomain": "acme", "Region": region}
			for _, subject := range types {
				s.Life(subject)
			}
			made := first(s, integration.Type)
			key := pd.Get("integrations", made.VendorID())["integration_key"].(string)
			s.Equal("the url", s.Secret(made.Properties["KeySecretArn"].(string))["url"], "https://"+host+"/integration/"+key+"/enqueue")
			s.Settings["OAuthScopes"] = "teams.read"
			s.Refused(made.Read(), fault.AccessDenied, "scopes")
			s.Settings["OAuthClientSecret"] = "another"
			s.Refused(made.Read(), fault.InvalidCredentials, "OAuthClientSecret")
		})
	}
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	for _, bare := range []bool{false, true} {
		with(t, pagerdutysim.Options{BareThrottling: bare}, func(s *stack, pd *account) {
			made, start := first(s, team.Type), time.Now()
			pd.SetRateLimit(3)
			s.Must(made.Update(model{"Name": "Two"}))
			s.Must(made.Update(model{"Name": "Three"}))
			s.Equal("waited for the next minute", time.Since(start) >= time.Minute, true)
		})
	}
}

func layer(name string, users ...any) model {
	return model{"Name": name, "RotationVirtualStart": "2026-01-05T08:00:00Z", "RotationTurnLengthSeconds": 604800, "Users": users}
}

// layersOf returns a field of each layer, in the order of their priority.
func layersOf(pd *account, made *reststack.Object, field string) (values []any) {
	for _, l := range pd.Get("schedules", made.VendorID())["schedule_layers"].([]any) {
		values = append(values, l.(model)[field])
	}
	return values
}

func TestARotaKeepsItsPriorityAndItsTurns(t *testing.T) {
	for _, inOrder := range []bool{false, true} {
		with(t, pagerdutysim.Options{LayersInOrder: inOrder}, func(s *stack, pd *account) {
			base, cover := layer("base", "PUSER01", "PUSER02"), layer("cover", "PUSER03")
			made := s.Create(schedule.Type, model{"Name": "Rota", "TimeZone": "America/New_York", "Layers": []any{base, cover}})
			s.Equal("the priority", layersOf(pd, made, "name"), []string{"base", "cover"})
			ids, stored := layersOf(pd, made, "id"), pd.Get("schedules", made.VendorID())["schedule_layers"]

			time.Sleep(time.Hour)
			s.Must(made.Update(model{"Name": "Renamed", "Description": "Now described"}))
			s.Equal("the layers after a rename", pd.Get("schedules", made.VendorID())["schedule_layers"], stored)
			s.Equal("the description", made.Live["Description"], "Now described")

			s.Must(made.Update(model{"Layers": []any{layer("base", "PUSER02", "PUSER01")}}))
			s.Equal("the ends", layersOf(pd, made, "end"), []any{nil, time.Now().UTC().Format(time.RFC3339)})
			s.Equal("the virtual starts", layersOf(pd, made, "rotation_virtual_start"), []any{base["RotationVirtualStart"], base["RotationVirtualStart"]})

			s.Must(made.Update(model{"Layers": []any{cover, base}}))
			s.Equal("the layers once one is back", []any{layersOf(pd, made, "id"), layersOf(pd, made, "end")}, []any{[]any{ids[1], ids[0]}, []any{nil, nil}})

			later := model{"Name": "cover", "Start": "2030-01-01T00:00:00Z"}
			s.Must(made.Update(model{"LayerStarts": []any{later}}))
			s.Equal("a start that was put off", layersOf(pd, made, "start")[0], later["Start"])
			s.Refused(made.Update(model{"LayerStarts": nil, "Layers": []any{reststack.With(base, model{"End": "1999-01-01T00:00:00Z"})}}), fault.InvalidRequest, "remove the layer")
		})
	}
}

func TestAScheduleThatBecameShiftsIsNotGone(t *testing.T) {
	likeliest(t, func(s *stack, pd *account) {
		made := first(s, schedule.Type)
		pd.Remove("schedules", made.VendorID())
		pd.Add("shifts", model{"id": made.VendorID()})
		s.Refused(made.Read(), fault.InvalidRequest, "upgraded to shifts")
	})
}

func TestDeleteNamesWhatBlocksItAndEditsNothing(t *testing.T) {
	likeliest(t, func(s *stack, pd *account) {
		group, person, rota := first(s, team.Type), first(s, user.Type), first(s, schedule.Type)
		member := s.Create(teammembership.Type, model{"TeamId": group.VendorID(), "UserId": person.VendorID()})
		policy := s.Create(escalationpolicy.Type, model{"Name": "Holder", "Teams": []any{group.VendorID()},
			"Rules": []any{model{"DelayInMinutes": 5, "Users": []any{person.VendorID()}, "Schedules": []any{rota.VendorID()}}}})
		api := s.Create(service.Type, model{"Name": "api", "EscalationPolicyId": policy.VendorID()})
		pd.Add("incidents", model{"id": "QOPEN01", "service": model{"id": api.VendorID()}, "schedule": rota.VendorID()})
		before := pd.Inventory()
		for blocked, blocker := range map[*reststack.Object]string{group: "Holder", person: "Holder", rota: "Holder", member: "Holder", policy: "service api", api: "QOPEN01"} {
			s.Refused(blocked.Delete(), fault.InvalidRequest, blocker)
		}
		s.Equal("the account", pd.Inventory(), before)

		pd.Remove("escalation_policies", policy.VendorID())
		s.Refused(rota.Delete(), fault.InvalidRequest, "open now: QOPEN01")
		s.Must(api.Update(model{"ForceDelete": true}))
		s.Must(api.Delete())
		s.Must(rota.Delete())
	})
}

func TestAServiceThatGetsAnIncidentAsItIsDeletedStaysEnabled(t *testing.T) {
	likeliest(t, func(s *stack, pd *account) {
		made := first(s, service.Type)
		s.Front = func(w http.ResponseWriter, r *http.Request, vendor http.Handler) {
			if r.Method == http.MethodPut {
				s.Front = nil
				pd.Add("incidents", model{"id": "QOPEN01", "service": model{"id": made.VendorID()}})
			}
			vendor.ServeHTTP(w, r)
		}
		s.Refused(made.Delete(), fault.InvalidRequest, "ForceDelete")
		s.Equal("the status", pd.Get("services", made.VendorID())["status"], "active")
	})
}

func TestWhatWasThereIsNotAdopted(t *testing.T) {
	with(t, pagerdutysim.Options{RepeatedNames: true, CapitalisesEmails: true}, func(s *stack, _ *account) {
		for subject, m := range map[*engine.Type]model{
			teammembership.Type: {"TeamId": "PTEAM01", "UserId": "PUSER05"}, // on the last page
			user.Type:           {"Name": "Another", "Email": "1dev+one@example.com"},
			team.Type:           {"Name": "Payments 5"},
		} {
			made, err := s.Try(subject, m)
			s.Refused(err, fault.AlreadyExists, "import")
			s.Equal("the Id that a rollback would delete", made.ID, "")
		}
	})
}

func TestAServiceSendsOnlyWhatItMeans(t *testing.T) {
	likeliest(t, func(s *stack, pd *account) {
		made := s.Create(service.Type, model{"Name": "api", "EscalationPolicyId": "PPOLIC1", "Enabled": false, "AutoResolveTimeout": 600})
		s.Must(made.Update(model{"Enabled": true}))
		pd.Set("services", made.VendorID(), model{"status": "maintenance", "alert_grouping_parameters": model{"type": "intelligent"}})
		pd.TakeCalls()
		s.Must(made.Update(model{"AutoResolveTimeout": 0}))
		s.Equal("the request", pd.TakeCalls()[1].Body, `{"service":{"auto_resolve_timeout":null,"escalation_policy":{"id":"PPOLIC1","type":"escalation_policy_reference"},`+
			`"incident_urgency_rule":{"type":"constant","urgency":"high"},"type":"service"}}`)
	})
}

func TestARenamedPolicyKeepsItsRules(t *testing.T) {
	likeliest(t, func(s *stack, pd *account) {
		made := s.Create(escalationpolicy.Type, s.Input("escalationpolicy/inputs/inputs_1_update.json"))
		rules := pd.Get("escalation_policies", made.VendorID())["escalation_rules"]
		s.Must(made.Update(model{"Name": "Renamed"}))
		s.Equal("the rules", pd.Get("escalation_policies", made.VendorID())["escalation_rules"], rules)
	})
}

func TestAKeyFollowsAReplacementAndItsRollback(t *testing.T) {
	likeliest(t, func(s *stack, _ *account) {
		old := first(s, integration.Type)
		arn := old.Properties["KeySecretArn"].(string)
		held := s.Secret(arn)
		s.Equal("the members", jsonvalue.Without(held, "key", "url"), model{"outboard": 1, "owner": old.VendorID()})

		replacement := first(s, integration.Type)
		s.Equal("after a replacement", s.Secret(arn)["owner"], replacement.VendorID())
		s.Must(replacement.Delete())
		s.Equal("after its rollback", s.Secret(arn), held)

		replacement = first(s, integration.Type)
		s.Must(old.Delete())
		s.Equal("after the clean-up", jsonvalue.Without(s.Secret(arn), "key", "url"), model{"outboard": 1, "owner": replacement.VendorID()})
	})
}

func TestNothingIsMadeForASecretThatCannotTakeTheKey(t *testing.T) {
	likeliest(t, func(s *stack, pd *account) {
		m, before := s.Input("integration/inputs/inputs_1_create.json"), pd.Inventory()
		s.SetSecret(m["KeySecretArn"].(string), `{"password": "a database's"}`)
		_, err := s.Try(integration.Type, m)
		s.Refused(err, fault.InvalidRequest, "a secret of its own")
		s.Settings["SecretsManagerUrl"] = "https://secrets.example.com"
		_, err = s.Try(integration.Type, m)
		s.Refused(err, fault.InvalidTypeConfiguration, "loopback")
		s.Settings = model{"AllowedSecretPrefixes": nil}
		_, err = s.Try(integration.Type, m)
		s.Refused(err, fault.AccessDenied, "PagerDuty.AllowedSecretPrefixes")
		s.Equal("the account", pd.Inventory(), before)
	})
}
