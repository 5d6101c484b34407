package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/document"
	"github.com/outboard-cfn/outboard/internal/cli/stack"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
)

// runFlags are the flags of the commands that call handlers. Each command has those it needs.
type runFlags struct {
	state                                               string
	parallelism                                         parallelism
	parameters, values, references, retain, forceDelete []string
}

// vendorFlags gives a command what it takes to reach vendors and report.
func (a *app) vendorFlags(command *cobra.Command, f *runFlags) {
	a.configFlag(command)
	a.outputFlag(command)
	command.Flags().StringArrayVar(&f.references, "resolve", nil, "answer a {{resolve:...}} without AWS, as `REFERENCE=VALUE`")
}

func (f *runFlags) parallelismFlag(command *cobra.Command) {
	f.parallelism = stack.DefaultParallelism
	command.Flags().Var(&f.parallelism, "parallelism", "work on this many resources at once")
}

func (f *runFlags) stateFlag(command *cobra.Command) {
	f.parallelismFlag(command)
	command.Flags().StringVar(&f.state, "state", "", "state `file` (default: .outboard/TEMPLATE.json beside the template)")
}

func (f *runFlags) templateFlags(command *cobra.Command) {
	f.stateFlag(command)
	command.Flags().StringArrayVarP(&f.parameters, "parameter", "p", nil, "a parameter, as `NAME=VALUE`")
	command.Flags().StringArrayVar(&f.values, "value", nil,
		"a value that only AWS knows, as `NAME=VALUE`, where NAME is like\nVpc, Db.Endpoint.Address, AWS::Region or import:Name")
}

func (f *runFlags) deletionFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.retain, "retain", nil, "let go of the objects of these `resources`, or of one Id, where they would be deleted")
	command.Flags().StringArrayVar(&f.forceDelete, "force-delete", nil, "delete the objects of these `resources`, or of one Id, even if they hold data")
}

// names splits lists of logical ids. An Id, which has colons, may have commas of its own.
func names(given []string) (all []string) {
	for _, text := range given {
		if strings.Contains(text, ":") {
			all = append(all, text)
		} else {
			all = slices.AppendSeq(all, strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }))
		}
	}
	return all
}

// statePath finds the state file from --state, or else from the template in args.
func (f *runFlags) statePath(args []string) (string, error) {
	if f.state != "" {
		return f.state, nil
	} else if len(args) == 0 {
		return "", errors.New("name the template that was deployed, or its state file with --state")
	}
	path := filepath.Join(filepath.Dir(args[0]), ".outboard", filepath.Base(args[0])+".json")
	if _, err := os.Stat(path); err != nil {
		// A slip in the name must not pass for an empty stack.
		if _, err := os.Stat(args[0]); err != nil {
			return "", err
		}
	}
	return path, nil
}

// source reads the template in args, and returns it with the path of its state file.
func (a *app) source(f *runFlags, args []string) (source stack.Source, state string, err error) {
	if source.Parameters, err = pairs("--parameter", f.parameters); err != nil {
		return source, "", err
	}
	if source.Values, err = pairs("--value", f.values); err != nil {
		return source, "", err
	}
	if source.Template, err = template.Read(args[0], a.Catalog); err != nil {
		return source, "", err
	}
	state, err = f.statePath(args)
	return source, state, err
}

// pairs reads a repeated flag. Its errors never quote a value, which may be a secret.
func pairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, found := strings.Cut(pair, "=")
		if reference, rest, isReference := strings.Cut(pair, "}}="); isReference && strings.HasPrefix(pair, "{{") {
			name, value = reference+"}}", rest
		}
		if !found || name == "" {
			return nil, fmt.Errorf("%s takes a name and a value joined by =", flag)
		} else if _, twice := values[name]; twice {
			return nil, fmt.Errorf("%s gives %s twice", flag, name)
		}
		values[name] = value
	}
	return values, nil
}

// givenReferences reads --resolve.
func (f *runFlags) givenReferences() (map[string]string, error) {
	given, err := pairs("--resolve", f.references)
	for text := range given {
		if found, err := dynref.Find(text); err != nil || len(found) != 1 || found[0].Text != text {
			return nil, errors.Join(errors.New("--resolve takes one whole reference, as in '{{resolve:secretsmanager:db}}=VALUE'"), err)
		}
	}
	return given, err
}

// checkPairs finds a name that a space parts from its value, before anything quotes that value as a
// stray argument or an unknown flag.
func checkPairs(args []string) error {
	for i := 1; i < len(args); i++ {
		if flag := args[i-1]; slices.Contains([]string{"-p", "--parameter", "--value", "--resolve"}, flag) && !strings.Contains(args[i], "=") {
			return fmt.Errorf("%s takes a name and a value joined by =, with no space", flag)
		}
	}
	return nil
}

// readConfig returns the configuration document, its dynamic references unresolved.
func (a *app) readConfig() (json.RawMessage, error) {
	sections := engine.ConfigSchemas(a.Catalog)
	if a.configPath != "" {
		return document.ReadConfig(a.configPath, sections...)
	}
	text := a.Getenv("OUTBOARD_CONFIG")
	switch {
	case text == "":
		return nil, errors.New("there is no configuration: pass --config FILE. To try Outboard without an account, `outboard sandbox` writes one")
	case !strings.ContainsAny(text, "{\n"):
		return nil, errors.New("OUTBOARD_CONFIG must hold the configuration itself; to name a file, pass --config FILE")
	default:
		return document.ParseConfig("OUTBOARD_CONFIG", []byte(text), sections...)
	}
}

// withRunner shows progress for the length of work, and returns the events beside work's error.
func (a *app) withRunner(ctx context.Context, f *runFlags, work func(*stack.Runner) error) ([]stack.Event, error) {
	options := stack.Options{Catalog: a.Catalog, Env: a.Env, Parallelism: int(f.parallelism), Retain: names(f.retain), ForceDelete: names(f.forceDelete)}
	var err error
	if options.Config, err = a.readConfig(); err != nil {
		return nil, err
	}
	if options.References, err = f.givenReferences(); err != nil {
		return nil, err
	}

	p := startProgress(a.err)
	defer p.stop()
	options.Env.Log = slog.New(warnings{p})
	options.Observe, options.Review = p.observe, p.review
	options.Confirm = func(doomed []stack.Object) (err error) {
		p.aside(func() { err = a.confirmDeletion(ctx, doomed) })
		return err
	}
	err = work(stack.NewRunner(options))
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	return p.events, err
}

var errInterrupted = errors.New("interrupted; run the same command to carry on")

func (a *app) confirmDeletion(ctx context.Context, doomed []stack.Object) error {
	if a.yes {
		return nil
	}
	a.err.Printf("This deletes:\n")
	for _, object := range doomed {
		a.err.Printf("  %s  %s\n", red(object.Resource), object.ID)
	}
	return a.confirm(ctx, "Delete "+count(len(doomed), "object")+"?")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
