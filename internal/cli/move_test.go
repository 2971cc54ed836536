package cli

import (
	"os"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/bridgetest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestImportSaysThatItIsLoading(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("go.mod", []byte("module shop\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, 1, "loading ./jobs; Go downloads and compiles", "import", "river", "./jobs")
}

func TestMoveRiver(t *testing.T) {
	d := newDesk(t)
	d.expect("move river", 1, "no river_job table")
	bridgetest.MigrateRiver(t, d.pool, "")
	d.expect("move river", 0, "no jobs to move")
	d.sql(`INSERT INTO river_job (kind, args, max_attempts) VALUES
		('plain', '{"n": 1}', 25), ('plain', '{"n": "x"}', 25), ('old', '{"n": 3}', 25), (E'a\x1b[2J', '{}', 25)`)
	d.expect("move river --dry-run --follow", 1, "cannot follow")
	d.expect("move river plain", 1, `unexpected argument "plain"`, "qgen move river --help")
	d.expect("move river --dry-run", 1, "plain: would move 1 job to queue.plain", "left 1 job: its value does not fit n", `job 2: "x"`, "there is no queue old")
	d.expect("move river --kind old=plain --json", 0, `"kind": "old", "namespace": "queue", "queue": "plain", "moved": 1`, `"left": []`, `"dry_run": false`)
	d.expect("move river", 1, "plain: moved 1 job")
	plantest.Expect(t, d.pool, "SELECT n FROM queue.plain ORDER BY n", "1", "3")
}
