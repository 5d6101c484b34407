package cli

import (
	"os"
	"strings"
	"testing"
)

const checkedTemplate = `Parameters:
  Frequency: {Type: String, Default: weekly}
Resources:
  Bucket: {Type: AWS::S3::Bucket}
  Scan:
    Type: Outboard::Snyk::CodeRepositoryTarget
    Properties:
      IntegrationType: github-enterprise
      Repository: acme/payments
      TestFrequency: !Ref Frequency
      Branches: [main]
`

func checkText(t *testing.T, text string, flags ...string) outcome {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t.yml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return run(t, append([]string{"check", "t.yml"}, flags...)...)
}

func TestCheckExitCodes(t *testing.T) {
	checkText(t, checkedTemplate).expect(t, exitOK, "No findings: checked 1 Outboard resource in 1 template, skipped 1 other.\n")
	checkText(t, checkedTemplate+"      PullRequests: {}\n      active: true\n").expect(t, exitError,
		"t.yml:12: error: Scan.PullRequests: is an empty object; a generator",
		"t.yml:13: error: Scan.active: is not a known property; did you mean Active?", "2 errors and 0 warnings")

	transformed := checkedTemplate + "Transform: AWS::Serverless-2016-10-31\n"
	checkText(t, transformed).expect(t, exitOK, "t.yml:12: warning: Transform")
	checkText(t, transformed, "--strict").expect(t, exitError, "0 errors and 1 warning:")

	checkText(t, checkedTemplate, "absent.yml").expect(t, exitError, "absent.yml: error: cannot be read", "checked 1 Outboard resource in 2 templates")
	run(t, "check").expect(t, exitError, "FILE is missing")
}

func TestCheckParameters(t *testing.T) {
	checkText(t, checkedTemplate, "--parameter", "Frequency=hourly").expect(t, exitError, "t.yml:10: error: Scan.TestFrequency:")
	checkText(t, checkedTemplate, "--parameter", "Frequncy=daily").expect(t, exitError, "no template has a parameter named Frequncy")
	checkText(t, checkedTemplate, "--parameter", "Frequency").expect(t, exitError, "joined by =")
}

func TestCheckCustomDB(t *testing.T) {
	const head = `Parameters: {P: {Type: String}}
Resources:
  Db:
    Type: Custom::DB
    Properties: {ServiceToken: arn, `
	for properties, want := range map[string]string{
		"DBName: !Ref P, DBUser: !Ref P, DBPassword: !Ref P, RDSEndpoint: !Ref P, RDSUser: !Ref P, RDSPassword: !Ref P": "No findings: checked 1",
		"DBName: a, DBUser: b, DBPassword: !Ref P, RDSEndpoint: h, RDSUser: c, RDSPassword: !Ref P":                     "No findings: checked 1",
		"DBName: a, RDSEndpoint: h, RDSUser: c, RDSPassword: hunter2":                                                   "warning: Db.RDSPassword: is a secret",
		"Engine: postgres, Host: h, DBName: a":                                                                          "another provider's resource",
	} {
		checkText(t, head+properties+"}").expect(t, exitOK, want)
	}
	checkText(t, head+"DbName: a, RDSEndpoint: https://h/, RDSUser: c, RDSPassword: !Ref P}\nOutputs: {O: {Value: !GetAtt Db.Name}}").
		expect(t, exitError, "Db.DbName: is not a known property; did you mean DBName?", "Db.RDSEndpoint: ", "Db has no attribute Name", "3 errors")
}

func TestCheckAsJSON(t *testing.T) {
	const want = `{
  "version": 1,
  "errors": 1,
  "warnings": 0,
  "templates": [
    {
      "file": "t.yml",
      "checked": 1,
      "skipped": 1,
      "findings": [
        {
          "file": "t.yml",
          "line": 11,
          "resource": "Scan",
          "path": "Branches[0]",
          "severity": "error",
          "rule": "unquoted-value",
          "message": "CloudFormation reads the unquoted 1.10 as a number and sends 1.1; write \"1.10\""
        }
      ]
    }
  ]
}
`
	if got := checkText(t, strings.Replace(checkedTemplate, "[main]", "[1.10]", 1), "-o", "json").expect(t, exitError).out; got != want {
		t.Errorf("got %s", got)
	}
	checkText(t, checkedTemplate, "-o", "json").expect(t, exitOK, `"findings": []`)
}

func TestCheckKeepsATemplatesTextInert(t *testing.T) {
	checkText(t, checkedTemplate+`      "\e[2J\nforged": 1`).expect(t, exitError, `Scan.\x1b[2J\nforged:`)
}

func TestAnExampleCanBePipedIntoCheck(t *testing.T) {
	run(t, "example").expect(t, exitOK, "new-service ", "A repository that Snyk scans", "A configuration with")
	run(t, "example", "snyc").expect(t, exitError, `no example is named "snyc"`, "snyk")
	printed := run(t, "example", "snyk").expect(t, exitOK).out
	runOn(t.Context(), System{In: strings.NewReader(printed)}, "check", "-").expect(t, exitOK, "No findings: checked 1 Outboard resource")
}
