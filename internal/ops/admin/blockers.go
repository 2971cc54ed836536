package admin

import (
	"context"
	"fmt"
	"strconv"

	"github.com/qgen-go/qgen/internal/store/stage"
)

// blockers finds the messages that have a key's turns or, if none has, the first in its line.
const blockers = `
SELECT json_build_object('id', m.q_id, 'state', %[3]s)::text
FROM (SELECT q_key FROM %[1]s AS m WHERE m.q_id = %[2]s) AS k, LATERAL (
    (SELECT m.q_id FROM %[1]s AS m WHERE m.q_stage = ` + stage.Admitted + ` AND m.q_key = k.q_key LIMIT 10)
    UNION ALL
    SELECT least((SELECT min(m.q_id + 0) FROM %[1]s AS m WHERE m.q_stage = ` + stage.New + ` AND m.q_key = k.q_key),
                 (SELECT min(m.q_id + 0) FROM %[1]s AS m WHERE m.q_stage = ` + stage.Parked + ` AND m.q_key = k.q_key))
    WHERE NOT EXISTS (SELECT FROM %[1]s AS m WHERE m.q_stage = ` + stage.Admitted + ` AND m.q_key = k.q_key)
) AS ahead JOIN %[1]s AS m ON m.q_id = ahead.q_id
WHERE m.q_id <> %[2]s`

// Blockers returns the ids and states of up to ten messages that a blocked one waits for.
func (q *Queue) Blockers(ctx context.Context, id int64) (found []Message, err error) {
	if !q.Parks() {
		return nil, nil
	}
	for _, part := range q.Parts() {
		var p params
		sql := fmt.Sprintf(blockers, part.Shown, p.add(strconv.FormatInt(id, 10), "bigint"), newLayout(q).stateOf())
		if found, err = read[Message](ctx, newReader(q), 0, sql, p); err != nil || len(found) > 0 {
			break
		}
	}
	return found, err
}
