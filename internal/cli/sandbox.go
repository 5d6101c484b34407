package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/outboard-cfn/outboard/internal/cli/sandbox"
)

func (a *app) sandboxCommand() *cobra.Command {
	var (
		port uint16
		path string
	)
	command := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve simulated vendors on this machine, to try Outboard without an account",
		Long: `Sandbox serves simulators of the vendors' APIs on 127.0.0.1 until it is interrupted, and writes a
configuration file that points at them. It keeps its objects in memory, and removes the file when it ends.`,
		Example: `  outboard sandbox &
  outboard example snyk > template.yml
  outboard deploy template.yml --config sandbox.json`,
		Args: arguments(),
		RunE: func(command *cobra.Command, _ []string) error { return a.serveSandbox(command.Context(), port, path) },
	}
	command.Flags().Uint16Var(&port, "port", 0, "listen on this `port` (default: any free one)")
	command.Flags().StringVar(&path, "write-config", "sandbox.json", "the configuration `file` to write")
	return command
}

func (a *app) serveSandbox(ctx context.Context, port uint16, path string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	defer listener.Close()
	box, address := sandbox.New(a.Catalog), "http://"+listener.Addr().String()
	if err := writeNew(path, box.Config(address)); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists and is left as it is; remove it, or name another file with --write-config", path)
	} else if err != nil {
		return err
	}
	defer os.Remove(path)

	a.out.Printf("The sandbox is at %s, which lists what it holds.\nUse it with %s. Ctrl-C stops it.\n", bold(address), bold("--config "+path))
	server := &http.Server{Handler: box, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// writeNew never overwrites: the file in its way may hold someone's real credentials.
func writeNew(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(text, '\n'))
	return errors.Join(err, file.Close())
}
