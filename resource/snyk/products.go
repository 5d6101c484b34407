package snyk

import (
	"slices"
	"strings"
)

// A project's type is an open string, and Snyk adds to it. So each product is told by the types that
// it is known to have, and never by those that it lacks.
var (
	packageManagers = []string{
		"cocoapods", "composer", "cpp", "golang", "golangdep", "gomodules", "govendor", "gradle", "hex", "maven", "npm", "nuget",
		"paket", "pip", "pipenv", "pnpm", "poetry", "rubygems", "sbt", "swift", "uv", "yarn", "yarn-workspace",
	}
	containerTypes = []string{"apk", "deb", "dockerfile", "linux", "rpm"}
)

// OpenSource reports whether the project scans a package manager's manifest.
func (p Project) OpenSource() bool { return slices.Contains(packageManagers, p.Type) }

// CodeOrIaC reports whether the project scans source code or infrastructure as code.
func (p Project) CodeOrIaC() bool {
	return p.Type == "sast" || p.Type == "iac" || p.Type == "terraformplan" || strings.HasSuffix(p.Type, "config")
}

// HasKnownFrequencies reports whether Snyk documents how often such a project can be tested.
func (p Project) HasKnownFrequencies() bool {
	return p.OpenSource() || p.CodeOrIaC() || slices.Contains(containerTypes, p.Type)
}

// Known reports whether Snyk documents the project's type.
func (p Project) Known() bool { return p.HasKnownFrequencies() || p.Type == "secrets" }
