package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type versionReport struct {
	Version  int    `json:"version"`
	Release  string `json:"release"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// buildVersion reads the release that the Go tool derived from the repository's tags and commit.
func buildVersion() versionReport {
	report := versionReport{Version: 1, Release: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		report.Release = info.Main.Version
	}
	return report
}

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  outboard version --output json",
		Args:    arguments(),
		RunE: func(*cobra.Command, []string) error {
			build := buildVersion()
			return a.report(build, func() { a.out.Printf("outboard %s, %s, %s\n", build.Release, build.Go, build.Platform) })
		},
	}
	a.outputFlag(command)
	return command
}
