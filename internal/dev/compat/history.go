package compat

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// BaselineFile lists the breaks that were made on purpose. Its last line names the baseline: the
// commit that first had that line.
const BaselineFile = "resource/baseline.txt"

const schemas = "resource/*/*/schema.json"

// Check compares each schema in a git work tree with every version of it from the baseline on, so
// neither committing a break nor editing a copy hides it.
func Check(ctx context.Context, root string) error {
	git := func(args ...string) ([]byte, error) {
		command := exec.CommandContext(ctx, "git", args...)
		var stderr bytes.Buffer
		command.Dir, command.Stderr = root, &stderr
		output, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
		}
		return output, nil
	}
	commits, err := commitsToCompare(root, git)
	if err != nil {
		return err
	}
	var breaks []string
	compared := map[string]bool{}
	for _, commit := range commits {
		tree, err := git("ls-tree", "-r", commit, "resource")
		if err != nil {
			return err
		}
		for entry := range strings.Lines(string(tree)) {
			description, path, _ := strings.Cut(strings.TrimSpace(entry), "\t")
			if isSchema, _ := filepath.Match(schemas, path); !isSchema || compared[entry] {
				continue
			}
			compared[entry] = true
			before, err := git("cat-file", "blob", strings.Fields(description)[2])
			if err != nil {
				return err
			}
			found, err := breaksInFile(before, filepath.Join(root, path))
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for _, each := range found {
				breaks = append(breaks, path+": "+each)
			}
		}
	}
	if len(breaks) == 0 {
		return nil
	}
	slices.Sort(breaks)
	return fmt.Errorf("these changes would break existing templates or configurations:\n  %s\nUndo them, or accept them by committing them with a new last line in %s that says why",
		strings.Join(slices.Compact(breaks), "\n  "), BaselineFile)
}

func breaksInFile(before []byte, path string) ([]string, error) {
	after, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return []string{"the type was removed"}, nil
	}
	if err != nil {
		return nil, err
	}
	return Breaks(before, after)
}

// commitsToCompare returns the baseline and the later commits that changed a schema.
func commitsToCompare(root string, git func(args ...string) ([]byte, error)) ([]string, error) {
	shallow, err := git("rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(string(shallow)) == "true" {
		return nil, errors.New("the earlier schemas are not in this shallow clone: run `git fetch --unshallow`")
	}
	text, err := os.ReadFile(filepath.Join(root, BaselineFile))
	if err != nil {
		return nil, err
	}
	text = bytes.TrimSpace(text)
	line := string(text[bytes.LastIndexByte(text, '\n')+1:])
	// The oldest such commit, so that taking the line out and putting it back moves nothing.
	additions, err := git("log", "--reverse", "--format=%H", "-S"+line, "--", BaselineFile)
	if err != nil {
		return nil, err
	}
	baseline, _, found := strings.Cut(string(additions), "\n")
	if !found {
		return nil, fmt.Errorf("the last line of %s takes effect once it is committed", BaselineFile)
	}
	later, err := git("rev-list", "--first-parent", baseline+"..HEAD", "--", schemas)
	return append(strings.Fields(string(later)), baseline), err
}
