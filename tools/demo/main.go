// Command demo takes an example template through its whole life with the real outboard binary,
// against the sandbox or a throwaway database server. It fails if any step does not give what it should.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/outboard-cfn/outboard/examples"
	"github.com/outboard-cfn/outboard/internal/testing/dbtest"
)

func main() {
	show := showSnyk
	if len(os.Args) == 3 {
		show = func(ctx context.Context, d demo) error { return showDatabase(ctx, d, dbtest.Spec(os.Args[2])) }
	} else if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-OF-OUTBOARD [DATABASE-SERVER]")
		os.Exit(1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1], show)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

// demo runs outboard in a folder of its own.
type demo struct {
	binary, dir string
	// arguments follow each verb: the template, the configuration and so on.
	arguments string
	colour    bool
}

type step struct {
	title string
	do    func(context.Context) error
}

func run(ctx context.Context, binary string, show func(context.Context, demo) error) (err error) {
	d := demo{colour: term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if d.binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if d.dir, err = os.MkdirTemp("", "outboard-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(d.dir)
	return show(ctx, d)
}

func showSnyk(ctx context.Context, d demo) error {
	d.arguments = "snyk.yml --config sandbox.json"
	d.heading("A template, and a simulated Snyk to deploy it to")
	if err := d.showExample("snyk"); err != nil {
		return err
	}
	stop, err := d.startSandbox(ctx)
	if err != nil {
		return err
	}
	defer stop()
	snyk, err := connect(filepath.Join(d.dir, "sandbox.json"))
	if err != nil {
		return err
	}

	return d.perform(ctx, " To go on by hand: build/outboard sandbox", []step{
		{"Deploy it, and wait for Snyk's import", d.expect("deploy", 0, "importing", "CREATE_COMPLETE", "TargetId")},
		{"Nothing has drifted", d.expect("drift", 0, "IN_SYNC")},
		{"Someone turns the tests off, straight in Snyk", snyk.stopTesting},
		{"That is drift, and the exit code is 2", d.expect("drift", 2, "MODIFIED", "TestFrequency", `"weekly"`, `"never"`)},
		{"Deploying again repairs it", d.expect("deploy", 0, "TestFrequency", "UPDATE_COMPLETE")},
		{"Snyk matches the template again", d.expect("drift", 0, "IN_SYNC")},
		{"Delete it", d.expect("delete --yes", 0, "DELETE_COMPLETE")},
		{"Snyk holds nothing", snyk.expectEmpty},
	})
}

// showExample puts an example template in the demo's folder and prints it.
func (d demo) showExample(name string) error {
	template, err := examples.Read(name)
	if err != nil {
		return err
	}
	fmt.Printf("$ cat %s.yml\n%s\n", name, template)
	return os.WriteFile(filepath.Join(d.dir, name+".yml"), template, 0o600)
}

func (d demo) perform(ctx context.Context, farewell string, steps []step) error {
	for _, step := range steps {
		d.heading(step.title)
		if err := step.do(ctx); err != nil {
			return err
		}
	}
	fmt.Printf("\nEvery step gave what it should.%s\n", farewell)
	return nil
}

func (d demo) heading(title string) {
	if d.colour {
		fmt.Printf("\n\x1b[1;36m== %s\x1b[0m\n", title)
	} else {
		fmt.Printf("\n== %s\n", title)
	}
}

func (d demo) command(ctx context.Context, line string) *exec.Cmd {
	fmt.Println("$ outboard", line)
	command := exec.CommandContext(ctx, d.binary, strings.Fields(line)...)
	command.Dir = d.dir
	command.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	if d.colour {
		command.Env = append(command.Env, "CLICOLOR_FORCE=1")
	}
	return command
}

// startSandbox returns once the sandbox has said where it is.
func (d demo) startSandbox(ctx context.Context) (stop func(), err error) {
	command := d.command(ctx, "sandbox")
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = command.Process.Kill(), command.Wait() } // it holds nothing to save
	greeting, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		stop()
		return nil, errors.New("the sandbox did not start")
	}
	fmt.Print(greeting)
	return stop, nil
}

// expect returns a step that runs a command on the template, and checks its exit code and output.
func (d demo) expect(verb string, code int, texts ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		var output strings.Builder
		command := d.command(ctx, verb+" "+d.arguments)
		command.Stdout = io.MultiWriter(os.Stdout, &output)
		command.Stderr = command.Stdout
		if err := command.Run(); command.ProcessState == nil {
			return err
		}
		if got := command.ProcessState.ExitCode(); got != code {
			return fmt.Errorf("%s exited with %d, not %d", verb, got, code)
		}
		for _, text := range texts {
			if !strings.Contains(output.String(), text) {
				return fmt.Errorf("%s did not print %s", verb, text)
			}
		}
		return nil
	}
}
