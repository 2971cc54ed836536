//go:build linux && sabotage

package main

import (
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

func TestTheCheckerCatchesAMissingSafeguard(t *testing.T) {
	for without, c := range map[string]struct {
		fault  string
		faults int
		broken []verdict.Promise
	}{
		"fencing": {"freeze", 2, []verdict.Promise{verdict.OneAtATime, verdict.AtMostOnce, verdict.Order}},
		"claim":   {"kill", 2, []verdict.Promise{verdict.AtMostOnce}},
		"sweeps":  {"kill", 1, []verdict.Promise{verdict.NotLost}},
	} {
		t.Run(without, func(t *testing.T) {
			t.Parallel()
			// Which messages the struck worker holds is chance.
			for seed := range uint64(3) {
				v := try(t, schedule{Seed: 1 + seed, Kinds: []string{c.fault}, Faults: c.faults, Without: without, Patience: 8 * time.Second})
				if slices.ContainsFunc(c.broken, v.Broke) {
					return
				}
			}
			t.Errorf("the checker found none of %q broken", c.broken)
		})
	}
}
