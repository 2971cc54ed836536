//go:build linux && slow

package main

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) != "" {
		main()
		return
	}
	m.Run()
}

func try(t *testing.T, s schedule) verdict.Verdict {
	s.Dir, s.Logf = t.TempDir(), t.Logf
	v, _, err := perform(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(summary(v))
	return v
}

func TestThePromisesHoldThroughEachFault(t *testing.T) {
	s := schedule{Seed: 1, Citus: pgtest.HasCitus(), Patience: time.Minute}
	s.Kinds, s.Faults = s.allKinds(), len(s.allKinds())
	v := try(t, s)
	if len(v.Violations) > 0 || v.Acknowledged == 0 || v.Refusals == 0 || v.Runs == 0 || v.Errands == 0 {
		t.Fail()
	}
}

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
