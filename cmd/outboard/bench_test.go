package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/testing/dbstack"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
	"github.com/outboard-cfn/outboard/internal/testing/testenv"
)

// BenchmarkBesideOpenTofu takes 40 services through both tools, turn about, on one server. `make bench` installs
// OpenTofu. Each testdata/service.* is one service, with 000 for its number.
func BenchmarkBesideOpenTofu(b *testing.B) {
	server, dir, checkout := dbtest.Shared(b, "postgresql-16"), b.TempDir(), testenv.Checkout(b)
	services := func(name string) (all string) {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			b.Fatal(err)
		}
		for i := range 40 {
			all += strings.ReplaceAll(string(text), "000", fmt.Sprint(i))
		}
		return all
	}
	type object = map[string]any
	for name, text := range map[string]string{
		"stack.yml":     "Parameters: {Password: {Type: String, NoEcho: true, Default: for-a-benchmark}}\nResources:\n" + services("service.yml"),
		"outboard.json": jsonvalue.Text(server.Config()),
		"services.tf":   services("service.tf"),
		"ca.pem":        server.CA,
		"tofurc":        fmt.Sprintf("provider_installation {\n filesystem_mirror { path = %q }\n}\n", checkout.Path(".tools", "opentofu", "plugins")),
		"provider.tf.json": jsonvalue.Text(object{
			"terraform": object{"required_providers": object{"postgresql": object{"source": "registry.terraform.io/hashicorp/postgresql"}}},
			"provider": object{"postgresql": object{
				"host": server.Host, "port": server.Port, "username": server.Admin.Name, "password": server.Admin.Password,
				"superuser": false, "sslmode": "verify-full", "sslrootcert": "ca.pem",
			}},
		}),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	run := func(program, args string) func() {
		return func() {
			command := exec.Command(program, strings.Fields(args)...)
			command.Dir, command.Env = dir, append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "tofurc"))
			if output, err := command.CombinedOutput(); err != nil {
				b.Fatalf("%s %s: %v\n%s", program, args, err, output[max(0, len(output)-2000):])
			}
		}
	}
	outboard, tofu := checkout.Path("build", "outboard"), checkout.Path(".tools", "opentofu", "bin", "tofu")
	run(tofu, "init")()

	ours, theirs := dbstack.Timings{}, dbstack.Timings{}
	for b.Loop() {
		ours.Time("deploy", run(outboard, "deploy stack.yml -c outboard.json"))
		ours.Time("plan", run(outboard, "plan stack.yml -c outboard.json"))
		ours.Time("delete", run(outboard, "delete stack.yml -c outboard.json --yes"))
		theirs.Time("deploy", run(tofu, "apply -auto-approve"))
		theirs.Time("plan", run(tofu, "plan"))
		theirs.Time("delete", run(tofu, "destroy -auto-approve"))
	}
	ours.ReportBeside(b, theirs, "opentofu")
}
