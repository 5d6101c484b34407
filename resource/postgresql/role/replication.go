package role

import (
	"context"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/db"
	"github.com/outboard-cfn/outboard/resource/postgresql"
)

// replicationRole is what RDS offers in place of the REPLICATION attribute.
const replicationRole = "rds_replication"

// A template may ask for that membership with Replication or in MemberOf, and Read must give it back in the
// same place. This note at the end of the role's comment stands for the first. It is stored, so it has a version.
const replicationNote = " outboard_replication_v1"

func (r *role) noted() bool { return strings.HasSuffix(r.Comment, replicationNote) }

func (r *role) stamp() string { return strings.TrimSuffix(r.Comment, replicationNote) }

// listedGroups are the memberships that no other property stands for.
func (r *role) listedGroups() []string {
	if r.noted() {
		return db.Without(r.MemberOf, []string{iamRole, replicationRole})
	}
	return db.Without(r.MemberOf, []string{iamRole})
}

// replication is how a role is to replicate, if at all.
type replication struct {
	// attribute is nil if it is to stay as it is.
	attribute *bool
	// noted says that Replication stands for a membership. Without that, MemberOf decides, unless banned.
	noted, banned bool
}

func replicationOf(ctx context.Context, conn *postgresql.Conn, live *role, want *Model) (replication, error) {
	switch {
	case slices.Contains(want.MemberOf, replicationRole):
		return replication{}, nil
	case want.Replication == nil:
		return replication{noted: live.noted() && slices.Contains(live.MemberOf, replicationRole)}, nil
	case !*want.Replication:
		return replication{attribute: want.Replication, banned: true}, nil
	case live.Replication:
		return replication{}, nil
	}
	offered, err := postgresql.QueryRow[struct{}](ctx, conn, "SELECT FROM pg_roles WHERE rolname = $1", replicationRole)
	if offered == nil {
		return replication{attribute: want.Replication}, err
	}
	return replication{noted: true}, nil
}

// apply returns the memberships to have.
func (r replication) apply(groups []string) []string {
	if r.noted || r.banned {
		groups = db.Without(groups, []string{replicationRole})
	}
	if r.noted {
		groups = append(groups, replicationRole)
	}
	return groups
}
