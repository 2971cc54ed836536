//go:build linux

package main

import (
	"os"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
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
	v := try(t, schedule{Seed: 1, Kinds: allKinds(), Faults: len(injectors), Patience: time.Minute})
	if len(v.Violations) > 0 || v.Acknowledged == 0 || v.Refusals == 0 {
		t.Fail()
	}
}
