package check

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/outboard-cfn/outboard/internal/cli/document"
)

// Path checks a template, or every template of a cloud assembly such as cdk.out.
func (c *Checker) Path(path string) []Report {
	files := []string{path}
	info, err := os.Stat(path)
	isAssembly := err == nil && info.IsDir()
	if isAssembly {
		if files, err = assembly(path); err != nil {
			return []Report{{File: path, Findings: invalid(err)}}
		}
	}
	reports := make([]Report, len(files))
	for i, file := range files {
		if data, err := document.Load(file); err != nil {
			reports[i] = Report{File: file, Findings: invalid(err)}
		} else if isAssembly && isEmptyStack(data) {
			reports[i] = Report{File: file, Findings: []Finding{}}
		} else {
			reports[i] = c.Template(file, data)
		}
	}
	return reports
}

// isEmptyStack recognises a stack without resources, which the CDK writes and then does not deploy.
func isEmptyStack(data []byte) bool {
	return !bytes.Contains(data, []byte(`"Resources"`)) && json.Valid(data)
}

// Stream checks the template that a stream holds.
func (c *Checker) Stream(name string, stream io.Reader) Report {
	data, err := document.Take(name, stream)
	if err != nil {
		return Report{File: name, Findings: invalid(err)}
	}
	return c.Template(name, data)
}

// assembly lists the templates that the CDK wrote to a folder: stacks and nested stacks, and those of
// its stages. The folders of assets hold other people's files.
func assembly(folder string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry os.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir() && strings.HasSuffix(path, ".template.json"):
			files = append(files, path)
		case entry.IsDir() && filepath.Clean(path) != filepath.Clean(folder) && !strings.HasPrefix(entry.Name(), "assembly-"):
			return filepath.SkipDir
		}
		return nil
	})
	failure := &document.Error{Position: document.Position{File: folder}}
	switch {
	case err != nil:
		failure.Message = "cannot be read: " + err.Error()
	case files == nil:
		failure.Message = "is a folder without a *.template.json; give the cdk.out folder that cdk synth wrote, or name the template files"
	default:
		return files, nil
	}
	return nil, document.Errors{failure}
}
