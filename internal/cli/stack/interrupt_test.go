package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"
)

// interrupt runs a command, and stops it just before or just after one of its vendor calls. A kill
// also discards what the command writes from then on. It reports whether the command got that far.
func (r *rig) interrupt(point int, kill bool, command func(context.Context) error) bool {
	r.Helper()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	var onDisk string
	r.vendor.intercept = func() error {
		if point--; point == 0 {
			onDisk = r.stateText()
			cancel()
		}
		return ctx.Err()
	}
	err := command(ctx)
	r.vendor.intercept = nil
	if point > 0 {
		return false
	} else if !errors.Is(err, context.Canceled) {
		r.Fatalf("an interrupted command returned %v", err)
	}
	if kill && onDisk != "" {
		r.must(os.WriteFile(r.path, []byte(onDisk), 0o600))
	} else if kill {
		r.must(os.RemoveAll(r.path))
	}
	return true
}

func TestNoInterruptionOrphansAnObject(t *testing.T) {
	kept := thing("B", "Name: b, Link: !Ref A, Password: first")
	first := thing("A", "Name: a") + kept + ticket("Old", "Name: old")
	second := thing("A", "Name: a2") + thing("B", "Name: b, Link: !Ref A, Password: second") + ticket("T", "Name: t, Password: third")
	deploying := func(resources string) func(*rig, context.Context) error {
		return func(r *rig, ctx context.Context) error {
			_, err := r.runner().Deploy(ctx, r.path, r.source(resources))
			return err
		}
	}
	commands := map[string]func(*rig, context.Context) error{
		"deploy":         deploying(second),
		"failing deploy": deploying(second + thing("Bad", "Name: bad, Size: 13; DependsOn: [B, T]")),
		"delete":         func(r *rig, ctx context.Context) error { return r.runner().Delete(ctx, r.path) },
	}
	sequels := map[string]func(*rig){
		"the new template": func(r *rig) {
			r.converge(second)
			r.expectObjects("a2 b t")
			r.expect("password", r.live("b", "Password"), "second")
		},
		"the old template": func(r *rig) {
			r.converge(first)
			r.expectObjects("a b old")
			r.expect("password", r.live("b", "Password"), "first")
		},
		"delete": func(r *rig) { r.must(r.delete()); r.expectObjects(""); r.expect("the state", r.stateText(), "") },
	}
	for name, command := range commands {
		for next, sequel := range sequels {
			t.Run(name+" then "+next, func(t *testing.T) {
				t.Parallel()
				// A delete, which shows orphans best, follows every point. The others take turns.
				stride := 3
				if next == "delete" {
					stride = 1
				}
				for point, reached := 1, true; reached; point += stride {
					reached = false
					t.Run(fmt.Sprint("point ", point), func(t *testing.T) {
						withRig(t, func(r *rig) {
							r.must(r.deploy(first))
							if reached = r.interrupt(point, point%5 != 0, func(ctx context.Context) error { return command(r, ctx) }); reached {
								sequel(r)
							} else if point < 10 {
								r.Errorf("the command has only %d points", point)
							}
						})
					})
				}
			})
		}
	}
}

func TestTheSameTemplateResumesAndAnotherRollsBack(t *testing.T) {
	withRig(t, func(r *rig) {
		r.parameters = map[string]string{"P": "hush-one"}
		resources := thing("A", "Name: a") + thing("B", "Name: b, Link: !Ref P; DependsOn: A") + noEchoParameter
		ctx, cancel := context.WithTimeout(r.Context(), jobTime*3/2)
		defer cancel()
		_, err := r.runner().Deploy(ctx, r.path, r.source(resources))
		r.expectError(err, "deadline")
		r.expectWrites("create a, create b")
		r.expectNoSecret()
		time.Sleep(time.Minute)

		r.parameters["P"] = "hush-two"
		r.expect("another parameter", r.plan(resources).Recovery, `"rollback"`)
		r.parameters["P"] = "hush-one"
		r.expect("the same", r.plan(resources).Recovery, `"resume"`)
		r.converge(resources)
		r.expectWrites("")
	})
}

func TestACreateThatNeverBeganIsNotFinished(t *testing.T) {
	withRig(t, func(r *rig) {
		r.interrupt(1, true, func(ctx context.Context) error {
			_, err := r.runner().Deploy(ctx, r.path, r.source(thing("A", "Name: a; DeletionPolicy: Retain")))
			return err
		})
		r.must(r.delete())
		r.expectWrites("")
	})
}
