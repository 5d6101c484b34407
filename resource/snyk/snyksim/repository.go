package snyksim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/sdk/sim"
)

const (
	codeType = "sast"
	iacType  = "terraformconfig"
	// codeFile is the target_file of a Snyk Code project.
	codeFile = ""
	// secretsType takes no frequency and no pull request settings here, which Snyk leaves open.
	secretsType = "secrets"
	// FutureType stands for a product that Snyk has yet to add. It refuses every setting.
	FutureType = "future-product"
)

// Repository is a repository in the SCM, reachable through every integration.
//
// One that was never added exists too, with any branch, Snyk Code, the files of standardFiles and
// any other manifest that an import names. If the last part of its name starts with "missing" it
// does not exist; with "empty", it has nothing to scan; with "broken", its package.json fails.
// An unknown GitLab id N is called gitlab/project-N.
type Repository struct {
	// Name is what Snyk shows, such as "acme/payments".
	Name string
	// GitLabID, and ProjectKey with RepoSlug, are how GitLab and Bitbucket Server find it.
	GitLabID             int64
	ProjectKey, RepoSlug string

	// Branches starts with the default branch. Nil means "main" and any other; empty means none.
	Branches []string
	// Files are the paths on every branch. Those that Snyk recognises become projects.
	Files []string
	// Code adds a Snyk Code project.
	Code bool
	// Broken gives the reason for which a file fails to import, by path.
	Broken map[string]string
	// EmptyBranches have nothing to scan.
	EmptyBranches []string

	// Missing makes the repository not exist.
	Missing bool
	// Outcome, if "failed" or "aborted", is how its imports end, with no project.
	Outcome string

	anyFile bool
}

// standardFiles returns the files of a repository that was never added. The last lies in a folder
// that imports exclude by default.
func standardFiles() []string {
	return []string{"package.json", "Dockerfile", "infra/main.tf", "tests/package.json"}
}

// ManyFiles returns the paths of n manifests.
func ManyFiles(n int) []string {
	files := make([]string, n)
	for i := range files {
		files[i] = fmt.Sprintf("services/s%04d/package.json", i)
	}
	return files
}

// AddRepository adds a repository or replaces the one of that name. Targets follow only when they
// are imported again, or at SyncContent.
func (s *Server) AddRepository(r Repository) {
	r.Branches, r.Files, r.Broken = slices.Clone(r.Branches), slices.Clone(r.Files), maps.Clone(r.Broken)
	s.Do(func() { s.repositories[strings.ToLower(r.Name)] = &r })
}

// postRepository is AddRepository for the sandbox's users. It is no part of Snyk's API.
func (s *Server) postRepository(r *sim.Request) sim.Reply {
	repository := Repository{Files: standardFiles(), Code: true}
	if err := r.Decode("application/json", &repository); err != nil {
		return badRequest("The body is invalid: %v.", err)
	}
	if repository.Name == "" || !slices.Contains([]string{"", failed, aborted}, repository.Outcome) {
		return badRequest("A repository needs a Name, and its Outcome can only be failed or aborted.")
	}
	s.repositories[strings.ToLower(repository.Name)] = &repository
	return sim.Reply{Status: http.StatusNoContent}
}

// repository looks a name up as SCMs do for Snyk: the owner's case matters, and the rest's does not.
func (s *Server) repository(name string) *Repository {
	if r := s.repositories[strings.ToLower(name)]; r != nil {
		if path.Dir(r.Name) != path.Dir(name) {
			return &Repository{Name: name, Missing: true}
		}
		return r
	}
	r := &Repository{Name: name, Files: standardFiles(), Code: true, anyFile: true}
	switch base := path.Base(name); {
	case strings.HasPrefix(base, "missing"):
		r.Missing = true
	case strings.HasPrefix(base, "empty"):
		r = &Repository{Name: name}
	case strings.HasPrefix(base, "broken"):
		r.Broken = map[string]string{"package.json": "Could not parse package.json: unexpected end of input"}
	}
	return r
}

func (s *Server) findRepository(matches func(*Repository) bool, otherwise string) *Repository {
	for _, r := range s.repositories {
		if matches(r) {
			return r
		}
	}
	return s.repository(otherwise)
}

func (r *Repository) defaultBranch() string {
	if len(r.Branches) == 0 {
		return "main"
	}
	return r.Branches[0]
}

func (r *Repository) hasBranch(branch string) bool {
	return r.Branches == nil || slices.Contains(r.Branches, branch)
}

func (r *Repository) hasFile(file string) bool {
	return r.anyFile || slices.Contains(r.Files, file) || file == codeFile && r.Code
}

// selection is the part of a repository that an import asks for.
type selection struct {
	files    []string
	excluded []string
}

func everything() selection {
	return selection{excluded: []string{"fixtures", "tests", "__tests__", "node_modules"}}
}

// scan returns the files that the selection makes projects of, or tries to.
func (s *Server) scan(r *Repository, branch string, chosen selection) []string {
	if slices.Contains(r.EmptyBranches, branch) {
		return nil
	}
	if len(chosen.files) > 0 {
		return chosen.files
	}
	var files []string
	for _, file := range r.Files {
		kind := projectType(file)
		excluded := slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
			return slices.Contains(chosen.excluded, folder)
		})
		if kind != "" && (!excluded || kind == iacType && !s.options.ExclusionsCoverIaC) {
			files = append(files, file)
		}
	}
	if r.Code {
		files = append(files, codeFile)
	}
	return files
}

// failure returns the reason for which a file cannot be imported, or "".
func (r *Repository) failure(file string) string {
	switch {
	case !r.hasFile(file):
		return "The file was not found in the repository"
	case projectType(file) == "":
		return "The file is not a supported manifest"
	default:
		return r.Broken[file]
	}
}

var manifestTypes = map[string]string{
	"package.json": "npm", "yarn.lock": "yarn", "go.mod": "gomodules", "pom.xml": "maven",
	"build.gradle": "gradle", "build.gradle.kts": "gradle", "build.sbt": "sbt", "requirements.txt": "pip",
	"Pipfile": "pipenv", "pyproject.toml": "poetry", "Gemfile": "rubygems", "Gemfile.lock": "rubygems",
	"composer.lock": "composer", "Podfile": "cocoapods", "Dockerfile": "dockerfile",
	".csproj": "nuget", ".tf": iacType,
	// Snyk makes these for a whole branch. Here a file of that extension asks for one.
	".iac": "iac", ".secrets": secretsType, ".future": FutureType,
}

func projectType(file string) string {
	if file == codeFile {
		return codeType
	}
	return cmp.Or(manifestTypes[path.Base(file)], manifestTypes[path.Ext(file)])
}
