package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/rescue"
	"github.com/outboard-cfn/outboard/internal/protocol/custom"
)

// longestLog is the most that rescue reads.
const longestLog = 64 << 20

type rescueOptions struct {
	requestID, status, reason, physicalID string
	hosts                                 []string
}

func (a *app) rescueCommand() *cobra.Command {
	var options rescueOptions
	command := &cobra.Command{
		Use:   "rescue [FILE]",
		Short: "Free a stack that is stuck on a custom resource",
		Long: `Rescue answers a custom resource request in the place of the function that never did. It works for
anyone's custom resource, needs no AWS credentials, and does nothing to the object itself.

It reads FILE or standard input: the event as JSON, an SNS envelope, or a pasted log in which a
Python, Node or Java function printed it.`,
		Example: `  outboard rescue event.json
  outboard rescue function.log --request 7bfe2d54-710d-4eb7-9c4a-2f0d0bcb8f31 --status SUCCESS
  aws logs tail /aws/lambda/my-function --since 1h | outboard rescue --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text, err := a.readLog(command.Context(), args)
			if err != nil {
				return err
			}
			return a.rescue(command.Context(), text, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.requestID, "request", "", "the RequestId to answer, where the input holds several")
	flags.StringVar(&options.status, "status", "", "SUCCESS or FAILED (default: the one that Outboard's function logged; else SUCCESS for a Delete, otherwise FAILED)")
	flags.StringVar(&options.reason, "reason", "", "the `text` for the stack's events")
	flags.StringVar(&options.physicalID, "physical-id", "", "the physical `id`, where the request has none")
	flags.StringArrayVar(&options.hosts, "allow-host", nil, "a `host` to trust besides CloudFormation's known response buckets")
	a.yesFlag(command)
	return command
}

func (a *app) readLog(ctx context.Context, args []string) (string, error) {
	source := a.In
	if len(args) == 1 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		source = file
	} else if isTerminal(source) {
		a.err.Printf("Paste the request or the log, then press Ctrl-D.\n")
	}

	var text []byte
	done := make(chan error, 1) // so that Ctrl-C ends a wait for input
	go func() {
		var err error
		if text, err = io.ReadAll(io.LimitReader(source, longestLog+1)); len(text) > longestLog {
			err = fmt.Errorf("the input is longer than %d MB: keep only the last two hours of the log", longestLog>>20)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return string(text), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *app) rescue(ctx context.Context, text string, options rescueOptions) error {
	request, err := rescue.Choose(rescue.Find(text), options.requestID, options.hosts)
	if err != nil {
		return err
	}
	response, err := request.Answer(options.status, options.reason, options.physicalID)
	if err != nil {
		return err
	}

	a.out.Printf("%s of %s (%s) in the stack %s\n", request.RequestType, bold(request.LogicalResourceID), request.ResourceType, bold(request.Stack()))
	a.out.Printf("The answer goes to %s:\n", request.Host())
	if err := a.out.JSON(response); err != nil {
		return err
	}
	if response.Status == custom.Success {
		a.out.Printf("%s\n", yellow("The stack will take the work as done. Nothing is created, changed or deleted."))
	}
	if err := a.confirm(ctx, "Send it?"); err != nil {
		return err
	}
	if err := request.Send(ctx, a.Env.Complete().Transport, response); err != nil {
		return err
	}
	a.out.Printf("%s If the stack was still waiting, it now moves on.\n", green("Sent "+response.Status+"."))
	return a.out.failure
}
