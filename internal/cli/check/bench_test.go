package check

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/resource"
)

// service is five resources, two of them with conditions, as a generator would write them.
const service = `
  "Scan#": {"Type": "Outboard::Snyk::CodeRepositoryTarget", "Properties": {
    "IntegrationType": "github-enterprise", "Repository": {"Fn::Sub": "${Owner}/service-#"}, "Branches": ["main", "release"],
    "ProjectTags": [{"Key": "team", "Value": {"Ref": "Owner"}}, {"Key": "database", "Value": {"Fn::GetAtt": ["Database#", "DatabaseName"]}}],
    "BusinessCriticality": [{"Fn::If": ["Production", "high", "low"]}], "TestFrequency": {"Fn::If": ["Production", "daily", "weekly"]},
    "PullRequests": {"Checks": true, "FailOnlyOnHighSeverity": true, "Upgrades": true, "UpgradeLimit": 5}}},
  "Chaos#": {"Type": "Outboard::Gremlin::Scenario", "Condition": "Production", "Properties": {
    "Name": "Service # under load", "Steps": [
      {"Attack": {"Type": "cpu", "LengthSeconds": 60, "Target": {"Type": "Host", "Tags": [{"Key": "service", "Value": "service-#"}], "Percent": 50}}},
      {"DelaySeconds": 30},
      {"StatusCheck": {"Url": "https://service-#.example.com/", "Method": "GET", "OkStatusCodes": ["200"], "MaxLatencyMilliseconds": 500}}]}},
  "Database#": {"Type": "Outboard::MySQL::Database", "Properties": {"Server": "main", "Name": "service_#", "CharacterSet": "utf8mb4"}},
  "User#": {"Type": "Outboard::MySQL::User", "Properties": {
    "Server": "main", "Name": "service_#", "Password": "{{resolve:secretsmanager:service-#:SecretString:password}}", "RequireTls": true}},
  "Grant#": {"Type": "Outboard::MySQL::Grant", "Properties": {
    "Server": "main", "User": {"Fn::GetAtt": ["User#", "UserName"]}, "Database": {"Fn::GetAtt": ["Database#", "DatabaseName"]},
    "Privileges": ["SELECT", "INSERT", "UPDATE", "DELETE"]}}`

// BenchmarkCheck500 checks a template of as many Outboard resources as CloudFormation allows. The
// megabytes that it reports are all that one check allocates, and so more than it ever holds.
func BenchmarkCheck500(b *testing.B) {
	services := make([]string, template.MaxResources/5)
	for i := range services {
		services[i] = strings.ReplaceAll(service, "#", fmt.Sprint(i))
	}
	text := `{"Parameters": {"Owner": {"Type": "String", "Default": "acme"}},
		"Conditions": {"Production": {"Fn::Equals": [{"Ref": "Owner"}, "acme"]}},
		"Resources": {` + strings.Join(services, ",") + "}}"
	for format, text := range map[string]string{"json": text, "yaml": "---\n" + text} {
		b.Run(format, func(b *testing.B) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				report := (&Checker{Catalog: resource.Catalog}).Template("t."+format, []byte(text))
				if report.Checked != template.MaxResources || len(report.Findings) > 0 {
					b.Fatalf("checked %d, with the findings %v", report.Checked, report.Findings[:min(len(report.Findings), 3)])
				}
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(b.Elapsed().Microseconds())/1e3/float64(b.N), "ms/check")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6/float64(b.N), "MB/check")
		})
	}
}
