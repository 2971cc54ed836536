package admin

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// ErrNoGroup is wrapped in the error for a group that a queue does not know.
var ErrNoGroup = errors.New("there is no such group")

// Progress is how far a group has come.
type Progress struct {
	Left, Done, Failed int64
	Sealed, Completed  bool
}

// GroupProgress counts a group's members in one snapshot. It takes no [Queue], which a producer's role cannot look up.
func GroupProgress(ctx context.Context, db gen.DBTX, namespace, queue string, group int64) (Progress, error) {
	var p params
	id := p.add(strconv.FormatInt(group, 10), "bigint")
	table := sqltext.Name(namespace, queue)
	// Another project can have upgraded the control tables, and this queue still lack its trigger.
	found, err := query[struct {
		Progress
		Counted bool
	}](ctx, db, fmt.Sprintf(`
		SELECT json_build_object('left', m.queued, 'done', greatest(g.members - m.queued - m.failed - g.pruned, 0),
			'failed', m.failed + g.pruned, 'sealed', g.sealed, 'completed', g.completed,
			'counted', EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = %[5]s AND tgname = %[2]s || '_q_count'))::text
		FROM qgen.group_size(%[1]s, %[2]s, %[3]s) AS g, (
			SELECT count(*) FILTER (WHERE m.q_state = 'queued') AS queued, count(*) FILTER (WHERE m.q_state NOT IN ('queued', 'done')) AS failed
			FROM %[4]s AS m WHERE m.q_group = %[3]s
		) AS m`, p.add(namespace, "text"), p.add(queue, "text"), id, table, p.add(table, "regclass")), p)
	switch {
	case sqlstate.Code(err) == sqlstate.UndefinedFunction, len(found) > 0 && !found[0].Counted:
		return Progress{}, errors.New("the database does not count the members of this queue's groups yet; run `qgen generate` and `qgen migrate`")
	case err != nil:
		return Progress{}, err
	case len(found) == 0:
		return Progress{}, fmt.Errorf("%d: %w; it is another queue's, is not committed, or completed over seven days ago", group, ErrNoGroup)
	}
	return found[0].Progress, nil
}
