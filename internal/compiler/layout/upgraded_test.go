package layout_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestOperatorGrantsFitOlderControlTables(t *testing.T) {
	admin, p := pgtest.Pool(t), plantest.New(t, project.Native, "CREATE TABLE queue.job (n integer);")
	p.Migrate(t, admin)
	role, operator := newRole(t, admin)
	plantest.Exec(t, admin, "ALTER TABLE qgen.queues DROP IF EXISTS concurrency, DROP IF EXISTS global_concurrency;"+layout.OperatorGrants(p.Schema, role))
	plantest.Exec(t, operator, "UPDATE qgen.queues SET paused_at = now()")
	plantest.Exec(t, admin, "ALTER TABLE qgen.queues ADD concurrency integer, ADD global_concurrency integer;"+layout.OperatorGrants(p.Schema, role))
	plantest.Exec(t, operator, "UPDATE qgen.queues SET concurrency = 1, global_concurrency = 1")
}
