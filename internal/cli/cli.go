// Package cli is the outboard command. Each command has a file of its own and a line in app.root.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/engine"
)

// System is all that a run takes from the world around it, so that tests can run it in process.
type System struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(name string) string
	Catalog  engine.Catalog
	// CustomOnly describes types that exist only as custom resources. They are checked, and never run.
	CustomOnly engine.Catalog
	// Env is the way to vendors and to AWS. Unset fields get their defaults.
	Env engine.Env
}

// Exit codes.
const (
	exitOK      = 0
	exitError   = 1
	exitChanges = 2
)

// A command returns one of these once it has printed its report. Neither is printed.
var (
	errReported = errors.New("the report shows a failure")
	errChanges  = errors.New("the report shows drift or pending changes")
)

// Run carries out one command line and returns its exit code.
func Run(ctx context.Context, system System, args []string) int {
	a := &app{
		System: system,
		out:    newConsole(system.Out, system.Getenv),
		err:    newConsole(system.Err, system.Getenv),
	}
	for _, t := range system.Catalog {
		if err := engine.Verify(t); err != nil {
			a.err.Printf("%s %s\n", red("Error:"), err.Error())
			return exitError
		}
	}
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	command, err := root, checkPairs(args)
	if err == nil || args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd {
		command, err = root.ExecuteContextC(ctx)
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errChanges):
		return exitChanges
	case !errors.Is(err, errReported):
		a.err.Printf("%s ", red("Error:"))
		a.err.Text(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "\n  ") + "\n")
		if !a.started {
			a.err.Printf("Run '%s --help' for usage.\n", command.CommandPath())
		}
	}
	return exitError
}

// app is one run. Reports go to out; progress, questions and errors go to err.
type app struct {
	System
	out, err *console

	// started tells a command's own errors from mistakes in the command line.
	started bool

	// The flags that commands share.
	format     format
	configPath string
	yes        bool
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "outboard",
		Short: "Check, rehearse and deploy the Outboard resources of a CloudFormation template",
		Long: `Outboard checks the Outboard resources of a CloudFormation template and runs them on this
machine, with the handlers and the wire encoding that Lambda uses.

It exits 0 when all is well, 1 on an error, and 2 when it finds drift or pending changes.`,
		Example: `  outboard check template.yml
  outboard plan template.yml --config outboard.json
  outboard deploy template.yml --config outboard.json`,
		Version:          buildVersion().Release,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Write a template", a.exampleCommand(), a.checkCommand())
	group("Run it on this machine", a.planCommand(), a.deployCommand(), a.driftCommand(), a.deleteCommand(),
		a.importCommand(), a.listCommand(), a.sandboxCommand())
	group("Operate in AWS", a.installCommand(), a.doctorCommand(), a.configureCommand(), a.rescueCommand())
	group("Write a type", a.initCommand())
	root.AddCommand(a.versionCommand())
	return root
}

// arguments accepts exactly the named arguments, and says which is missing.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			// It is not quoted, since it may be the rest of a secret.
			return fmt.Errorf("unexpected argument: this command takes %s. Put quotes around a value with spaces", count(len(names), "argument"))
		}
		return nil
	}
}
