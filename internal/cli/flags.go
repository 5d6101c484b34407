package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/template"
)

// format is the value of --output.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if format(value) != formatText && format(value) != formatJSON {
		return errors.New("use text or json")
	}
	*f = format(value)
	return nil
}

// parallelism is the value of --parallelism.
type parallelism int

func (p *parallelism) String() string { return strconv.Itoa(int(*p)) }
func (p *parallelism) Type() string   { return "number" }

func (p *parallelism) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > template.MaxResources {
		return fmt.Errorf("use a number from 1 to %d", template.MaxResources)
	}
	*p = parallelism(n)
	return nil
}

// outputFlag gives a command --output, which report obeys.
func (a *app) outputFlag(command *cobra.Command) {
	a.format = formatText
	command.Flags().VarP(&a.format, "output", "o", "write the report as text or json")
	choices := cobra.FixedCompletions([]string{string(formatText), string(formatJSON)}, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("output", choices) // fails only for an unknown flag
}

// report writes value as JSON if --output asks for that, and otherwise calls text. The value is an
// object with a "version".
func (a *app) report(value any, text func()) error {
	if a.format == formatJSON {
		return a.out.JSON(value)
	}
	text()
	return a.out.failure
}

// configFlag gives a command --config.
func (a *app) configFlag(command *cobra.Command) {
	command.Flags().StringVarP(&a.configPath, "config", "c", "", "configuration `file`, in JSON or YAML (default: the text of $OUTBOARD_CONFIG)")
}

// yesFlag gives a command --yes, which confirm obeys.
func (a *app) yesFlag(command *cobra.Command) {
	command.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask for confirmation")
}

// confirm asks a question and fails unless the answer is yes. Only a person at a terminal may
// answer: what a script pipes in was not written for this question.
func (a *app) confirm(ctx context.Context, question string) error {
	if a.yes {
		return nil
	}
	if !isTerminal(a.In) {
		return fmt.Errorf("%q needs an answer, and the input is not a terminal: pass --yes to go ahead", question)
	}
	a.err.Printf("%s [y/N] ", bold(question))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n') // the end of input means no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		a.err.Printf("\n")
	}
	return errors.New("not confirmed, so nothing was changed")
}

// accountFlags gives a command what it takes to find the registered types.
func accountFlags(command *cobra.Command, org, region *string) {
	command.Flags().StringVar(org, "org", "", "the first `part` of the registered names, if it is not Outboard")
	command.Flags().StringVar(region, "region", "", "the AWS `Region` (default: that of the environment or profile)")
}

// account returns the AWS configuration for the value of --region.
func (a *app) account(ctx context.Context, region string) (aws.Config, error) {
	config, err := a.Env.Complete().AWS(ctx)
	if config.Region = cmp.Or(region, config.Region); err == nil && config.Region == "" {
		err = errors.New("no AWS Region is set: pass --region, or set AWS_REGION")
	}
	return config, err
}
