package load_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestMessagesJoinAnOpenGroup(t *testing.T) {
	r := newRig(t)
	client := gen.NewClient(r.Pool)
	group, err := client.Member.OpenGroup(t.Context())
	r.Must(err)
	var sealing error
	_, err = r.load("member", "n\n1\n2", load.Dialect{}, load.Options{Group: group, Progress: func(int) {
		_, sealing = r.Pool.Exec(t.Context(), "SELECT FROM qgen.groups FOR NO KEY UPDATE NOWAIT")
	}})
	r.Must(err)
	if sqlstate.Code(sealing) != sqlstate.LockNotAvailable {
		t.Errorf("the group could be sealed before its members were committed: %v", sealing)
	}

	refused := func(queue string, group int64, want string) {
		t.Helper()
		_, err := r.load(queue, "n\n3", load.Dialect{}, load.Options{Group: group})
		r.expectError(err, want)
	}
	refused("member", group+1, "has no open group")
	refused("ask", group, "has no open group")
	refused("plain", group, "leave out --group")
	r.Exec("UPDATE qgen.groups SET then_queue = 'report', then_message = '{}'")
	refused("member", group, "it is sealed")
	r.expect("2 2", "SELECT count(*) || ' ' || count(g.id) FROM queue.member m LEFT JOIN qgen.groups g ON g.id = m.q_group")
}
