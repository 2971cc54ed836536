package plan_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestStepBeyondItsFieldIsRefusedUnlessRecorded(t *testing.T) {
	every := func(minutes string) string {
		return "CREATE TABLE queue.job (a integer) WITH (cron = '*/" + minutes + " * * * *');"
	}
	p := plantest.New(t, project.Native)
	noted := func(minutes string) {
		t.Helper()
		if notes := p.Generate(t, every(minutes), plan.Confirmations{}).Notes; len(notes) != 1 || !strings.Contains(notes[0], "not every "+minutes) {
			t.Errorf("the notes on */%s are %q", minutes, notes)
		}
	}
	noted("45")
	_, err := p.Try(t, every("90"), plan.Confirmations{})
	plantest.Refused(t, err, "queue.job: option cron", "only at minute 0, not every 90 minutes")
	p.Record = bytes.Replace(p.Record, []byte("*/45"), []byte("*/90"), 1)
	noted("90")
}
