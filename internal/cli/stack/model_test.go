package stack

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// Two teams edit, rename, revert, interrupt and delete their stacks over a few shared names, while
// objects are filled and dropped by hand. Data may go only with the consent of a stack that owns it,
// and a team that follows the messages must end with nothing pending.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) { newHistory(t, seed).play() })
		})
	}
}

type history struct {
	*testing.T
	random  *rand.Rand
	bank    *bank
	catalog engine.Catalog
	teams   []*team
}

// team is a stack and its author.
type team struct {
	*history
	name, path string
	template   map[string]entry
	earlier    []map[string]entry
	// consented has the names whose data the team has agreed to lose, in a template or with a flag.
	consented map[string]bool
	flags     Options
}

// entry is a resource of a template. V and W are Vaults, and X is a Box.
type entry struct {
	name          string
	size          int
	force, retain bool
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{T: t, random: rand.New(rand.NewPCG(seed, 11)), bank: &bank{vaults: map[string]*vault{}}}
	h.catalog = engine.Catalog{h.bank.define("Vault", true), h.bank.define("Box", false)}
	for _, name := range []string{"A", "B"} {
		h.teams = append(h.teams, &team{history: h, name: name, path: filepath.Join(t.TempDir(), name), consented: map[string]bool{}})
		h.teams[len(h.teams)-1].template = map[string]entry{"V": {name: "v1", size: 1}}
	}
	once := map[string]bool{}
	h.bank.deleted = func(name string, v *vault) {
		actor := h.teams[slices.IndexFunc(h.teams, func(team *team) bool { return team.name == h.bank.actor })]
		// A stack that was killed as it deleted a Box cannot tell the next one of that name from its own.
		owns := v.owners[actor.name] || name[0] == 'x' && once[actor.name+name]
		if once[actor.name+name] = true; v.full && (!owns || !actor.consented[name]) {
			t.Errorf("%s destroyed the data in %s, which belongs to %v, having consented for %v", actor.name, name, v.owners, actor.consented)
		}
	}
	return h
}

// play lets any command fail, apart from those that settle.
func (h *history) play() {
	for range 25 {
		switch team, roll := h.teams[h.random.IntN(2)], h.random.IntN(12); {
		case roll < 5:
			team.edit()
			_ = team.run("deploy", 0)
		case roll < 8:
			team.edit()
			_ = team.run("deploy", 1+h.random.IntN(24))
		case roll == 8:
			_ = team.run("delete", h.random.IntN(12))
		case roll == 9:
			team.settle()
		default:
			// A Box that is dropped by hand and made again cannot be told from the first: see the manual.
			name := fmt.Sprint("v", h.random.IntN(4))
			h.Logf("%s is dropped by hand", name)
			delete(h.bank.vaults, name)
		}
		// All Boxes get data, as an empty one that is made during an interruption is taken for the stack's own.
		for _, name := range slices.Sorted(maps.Keys(h.bank.vaults)) {
			h.bank.vaults[name].full = h.bank.vaults[name].full || name[0] == 'x' || h.random.IntN(2) == 0
		}
		time.Sleep(time.Duration(h.random.IntN(300)) * time.Second)
	}
	for _, team := range h.teams {
		team.settle()
	}
}

func (t *team) edit() {
	r := t.random
	if t.earlier = append(t.earlier, maps.Clone(t.template)); r.IntN(3) == 0 {
		t.template = maps.Clone(t.earlier[max(0, len(t.earlier)-2-r.IntN(2))])
		return
	}
	resource := []string{"V", "W", "X"}[r.IntN(3)]
	e := entry{name: fmt.Sprint("v", r.IntN(4)), size: []int{1, 2, 2, 13}[r.IntN(4)], force: r.IntN(2) == 0, retain: r.IntN(6) == 0}
	if resource == "X" {
		e.name = fmt.Sprint("x", r.IntN(3))
	}
	if was, exists := t.template[resource]; exists && r.IntN(3) == 0 {
		e.name = was.name
	}
	for other, present := range t.template {
		if present.name == e.name && other != resource {
			delete(t.template, other) // it moves to another logical id
		}
	}
	if t.template[resource] = e; len(t.template) > 1 && r.IntN(5) == 0 {
		delete(t.template, resource)
	}
}

func (t *team) source() Source {
	text := "Resources:\n"
	for _, resource := range slices.Sorted(maps.Keys(t.template)) {
		e, kind, attributes := t.template[resource], "Vault", ""
		if resource == "X" {
			kind = "Box"
		}
		if e.retain {
			attributes = "UpdateReplacePolicy: Retain, "
		}
		if _, exists := t.template["V"]; exists && resource != "V" {
			attributes += "DependsOn: V, "
		}
		t.consented[e.name] = t.consented[e.name] || e.force
		text += fmt.Sprintf("  %s: {Type: Outboard::Bank::%s, %sProperties: {Name: %s, Size: %d, Force: %t}}\n", resource, kind, attributes, e.name, e.size, e.force)
	}
	parsed, err := template.Parse("t.yml", []byte(text), t.catalog)
	if err != nil {
		t.Fatal(err)
	}
	return Source{Template: parsed}
}

func (t *team) runner() *Runner {
	options := t.flags
	options.Catalog, options.Config, options.Throwaway = t.catalog, []byte(`{"Bank": {}}`), true
	t.bank.actor, t.flags = t.name, Options{}
	return NewRunner(options)
}

// run kills the command at a point among its vendor calls, unless that is 0.
func (t *team) run(command string, point int) (err error) {
	t.Logf("%s: %s %+v %v %v, killed at %d", t.name, command, t.template, t.flags.Retain, t.flags.ForceDelete, point)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var onDisk []byte
	t.bank.intercept = func() error {
		if point--; point == 0 {
			onDisk, _ = os.ReadFile(t.path) // no file is no state
			cancel()
		}
		return ctx.Err()
	}
	if command == "deploy" {
		_, err = t.runner().Deploy(ctx, t.path, t.source())
	} else {
		err = t.runner().Delete(ctx, t.path)
	}
	if t.bank.intercept = nil; onDisk != nil {
		err = os.WriteFile(t.path, onDisk, 0o600)
	}
	t.Logf("  %v", err)
	return err
}

var (
	holdsData = regexp.MustCompile(`(\w+) holds data\..* --force-delete ([^\s,]+?)[.,] .* --retain (\S+?)(?:\.|$|\n)`)
	nameTaken = regexp.MustCompile(`(\w+): [^\n]*Choose another name, or import it with the Id (\S+)`)
)

// settle deploys, and does what each failure's message says, until the plan is empty.
func (t *team) settle() {
	for resource, e := range t.template {
		e.size = min(e.size, 2)
		t.template[resource] = e
	}
	for tries := 0; ; tries++ {
		err := t.run("deploy", 0)
		if err == nil {
			break
		}
		held, taken := holdsData.FindAllStringSubmatch(err.Error(), -1), nameTaken.FindStringSubmatch(err.Error())
		if tries == 8 || held == nil && taken == nil && !strings.Contains(err.Error(), "the next deploy or delete takes it up") {
			t.Fatalf("there is no way out of: %v", err)
		}
		for _, advice := range held {
			if t.random.IntN(2) == 0 {
				t.consented[advice[1]], t.flags.ForceDelete = true, append(t.flags.ForceDelete, advice[2])
			} else {
				t.flags.Retain = append(t.flags.Retain, advice[3])
			}
		}
		if taken != nil && held == nil {
			t.takeOrRename(taken[1], taken[2])
		}
	}
	if plan, err := t.runner().Plan(t.Context(), t.path, t.source()); err != nil || plan.Pending() {
		t.Fatalf("after a deployment, the plan is %s (%v)", jsonvalue.Text(plan), err)
	}
}

func (t *team) takeOrRename(resource, id string) {
	e := t.template[resource]
	// Two stacks that both hold a Box are among the manual's exceptions.
	if t.random.IntN(2) == 0 || strings.HasPrefix(e.name, "x") {
		e.name = fmt.Sprint(e.name[:1], t.name, t.random.IntN(1000))
		t.template[resource] = e
		return
	}
	t.Logf("%s: import %s", t.name, id)
	if err := t.runner().Import(t.Context(), t.path, t.source(), map[string]string{resource: id}); err != nil {
		t.Fatalf("the advice was to import: %v", err)
	}
	t.bank.vaults[e.name].owners[t.name] = true
}
