// Package dbtest starts throwaway MySQL, MariaDB and PostgreSQL servers on loopback, for tests and
// demos. It uses the programs of this machine where their version fits, and otherwise installs
// them under .tools/db.
package dbtest

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Kind is a database product.
type Kind string

// The products.
const (
	MySQL      Kind = "mysql"
	MariaDB    Kind = "mariadb"
	PostgreSQL Kind = "postgresql"
)

// Spec chooses a server: its kind, a dash, the leading parts of its version and then any settings,
// each after a plus sign, as in "mysql-8.4+partial_revokes=ON".
type Spec string

// The servers that tests use unless told otherwise.
const (
	DefaultMySQL      Spec = "mysql-8.4"
	DefaultMariaDB    Spec = "mariadb-10.11"
	DefaultPostgreSQL Spec = "postgresql-18"
)

// serversVariable holds specs, separated by spaces, that take the place of the defaults.
const serversVariable = "OUTBOARD_TEST_SERVERS"

// Specs returns the servers of the given kinds that this run tests.
func Specs(kinds ...Kind) ([]Spec, error) {
	specs := []Spec{DefaultMySQL, DefaultMariaDB, DefaultPostgreSQL}
	if chosen := strings.Fields(os.Getenv(serversVariable)); len(chosen) > 0 {
		specs = nil
		for _, text := range chosen {
			if err := Spec(text).check(); err != nil {
				return nil, fmt.Errorf("%s: %w", serversVariable, err)
			}
			specs = append(specs, Spec(text))
		}
	}
	specs = slices.DeleteFunc(specs, func(s Spec) bool { return !slices.Contains(kinds, s.Kind()) })
	if len(specs) == 0 {
		return nil, fmt.Errorf("%s names no server of the kinds %v", serversVariable, kinds)
	}
	return specs, nil
}

// Kind returns the product.
func (s Spec) Kind() Kind {
	kind, _, _ := strings.Cut(string(s), "-")
	return Kind(kind)
}

// release is the spec without its settings.
func (s Spec) release() string {
	release, _, _ := strings.Cut(string(s), "+")
	return release
}

func (s Spec) version() string {
	_, version, _ := strings.Cut(s.release(), "-")
	return version
}

// flags returns the settings as all three servers take them on the command line.
func (s Spec) flags() []string {
	var flags []string
	for _, setting := range strings.Split(string(s), "+")[1:] {
		flags = append(flags, "--"+setting)
	}
	return flags
}

func (s Spec) check() error {
	if _, known := products[s.Kind()]; !known || s.version() == "" || strings.Trim(s.version(), "0123456789.") != "" {
		return fmt.Errorf("%q is not a server such as %s, %s or %s", s, DefaultMySQL, DefaultMariaDB, DefaultPostgreSQL)
	}
	return nil
}
