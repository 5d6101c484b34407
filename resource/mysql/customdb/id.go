package customdb

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/outboard-cfn/outboard/resource/mysql"
)

// The id names the database alone, since the user can change in place.
const idPrefix = "custom-db:v1:"

// place is where a database is.
type place struct{ endpoint, name string }

// place spells the endpoint in one way.
func (p properties) place() place {
	host, port, _ := splitEndpoint(p.RDSEndpoint)
	return place{net.JoinHostPort(strings.ToLower(host), strconv.Itoa(port)), p.DBName}
}

func (p place) id() string { return idPrefix + p.endpoint + "/" + url.PathEscape(p.name) }

func parseID(id string) (p place, ok bool) {
	endpoint, escaped, _ := strings.Cut(strings.TrimPrefix(id, idPrefix), "/")
	name, _ := url.PathUnescape(escaped)
	p = properties{RDSEndpoint: endpoint, DBName: name}.place()
	return p, name != "" && p.id() == id
}

// isOldStyle reports whether id is one of the two that the tutorials' scripts gave these properties.
func (p properties) isOldStyle(id string) bool { return p.isBare(id) || p.isPair(id) }

func (p properties) isBare(id string) bool { return p.DBName != "" && id == p.DBName }
func (p properties) isPair(id string) bool { return p.DBName != "" && id == p.DBName+"-"+p.DBUser }

func (p properties) describedBy(id string) bool { return p.isOldStyle(id) || id == p.place().id() }

// mightHaveBeen reports whether id describes these properties, or could have before an Update in place.
func (p properties) mightHaveBeen(id string) bool {
	if was, ok := parseID(id); ok {
		return was.name == p.DBName
	}
	return p.isBare(id) || p.DBName != "" && strings.HasPrefix(id, p.DBName+"-")
}

func owns(id string, declared map[string]any) bool {
	var p properties
	p.DBName, _ = declared["DBName"].(string)
	_, ours := parseID(id)
	return ours || p.mightHaveBeen(id)
}

// receipt is a locked account that records, on the server, that id stands for this database although
// it no longer describes the properties. A new id would not do: CloudFormation would then send a Delete
// for one of the two, which nothing tells from the Delete that ends the resource.
func receipt(id, database string) mysql.Account {
	return mysql.Account{User: fmt.Sprintf("outboard_v1_%.10x", sha256.Sum256([]byte(id+"\x00"+database))), Host: "custom-db.invalid"}
}
