package statement

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/store/step"
)

// WakePage is how many rows of a workflow's wakes, or of children to cancel, one statement takes.
const WakePage = 1000

// Children is the statements on the children of a workflow's runs.
type Children struct{ adopt, ends, wake, orphans query }

// Brood names the children of one call of Spawn.
type Brood struct {
	Run       int64
	Name, Key string
}

// ChildEnd is how a child ended.
type ChildEnd struct {
	ID           int64
	State, Error string
	Value        string // JSON, or empty
}

// Orphan is a child of a cancelled run that has not ended.
type Orphan struct {
	Queue string
	ID    int64
}

// going finds a child of the brood w that has not ended. The newest is the likeliest not to have.
const going = `(
        SELECT c.q_child FROM {spawn} AS c WHERE c.q_run = w.q_run AND c.q_name = w.q_name AND c.q_key = w.q_key AND c.q_state IS NULL
        ORDER BY c.q_child + 0 DESC LIMIT 1
    )`

// NewChildren spells the statements for a queue.
func NewChildren(namespace, name string) *Children {
	spell := func(title, sql string) query {
		return query{sql: "-- name: " + title + "\n" + step.TablesOf(namespace, name).Spell(sql)}
	}
	return &Children{
		adopt: spell("AdoptChildren", `INSERT INTO {spawn} (q_run, q_name, q_key, q_child) SELECT $1::bigint, $2::text, $3::text, unnest($4::bigint[])`),
		ends: spell("ChildEnds", `WITH w AS (SELECT $1::bigint AS q_run, $2::text AS q_name, $3::text AS q_key)
SELECT e.q_child, e.q_state, coalesce(e.q_error, ''), coalesce(e.q_value::text, '') FROM {spawn} AS e
WHERE e.q_run = $1::bigint AND e.q_name = $2::text AND e.q_key = $3::text AND (SELECT `+going+` FROM w) IS NULL
ORDER BY e.q_child + 0`),
		// A wake commits with its child's end, so whoever sees the last one finds no child left. It stays while its run is locked.
		wake: spell("WakeParents", `WITH q_taken AS MATERIALIZED (
    SELECT w.ctid::tid AS q_ctid, w.q_run, w.q_name, w.q_key FROM {wakes} AS w WHERE w.q_name <> '' ORDER BY w.q_child LIMIT $1::integer FOR UPDATE SKIP LOCKED
), q_ready AS MATERIALIZED (
    SELECT w.q_run, array_agg(w.q_name) AS q_names FROM (SELECT DISTINCT q_run, q_name, q_key FROM q_taken OFFSET 0) AS w WHERE `+going+` IS NULL GROUP BY w.q_run
), q_locked AS MATERIALIZED (
    SELECT q_ready.*, (SELECT m.ctid::tid FROM {runs} AS m WHERE m.q_id = q_ready.q_run AND m.q_state::text = 'queued' FOR NO KEY UPDATE SKIP LOCKED) AS q_ctid FROM q_ready
), q_written AS (
    UPDATE {runs} AS m SET `+step.Wake("m.q_awaits = ANY (q_locked.q_names)")+`
    FROM q_locked WHERE m.ctid = q_locked.q_ctid RETURNING m.q_id
), q_busy AS (
    SELECT q_ready.q_run FROM q_ready WHERE q_ready.q_run NOT IN (SELECT q_id FROM q_written)
      AND (SELECT m.q_state::text FROM {runs} AS m WHERE m.q_id = q_ready.q_run) = 'queued'
), q_spent AS (
    DELETE FROM {wakes} AS w WHERE w.ctid = ANY (ARRAY(SELECT q_ctid FROM q_taken WHERE q_run NOT IN (SELECT q_run FROM q_busy)))
)
SELECT (SELECT count(*) FROM q_taken), (SELECT count(*) FROM q_written), (SELECT count(*) FROM q_busy)`),
		// A run that has been retried since keeps its children, and one that has been purged does not.
		orphans: spell("Orphans", `WITH q_taken AS MATERIALIZED (
    SELECT w.ctid::tid AS q_ctid, w.q_run, (SELECT m.q_state::text FROM {runs} AS m WHERE m.q_id = w.q_run) AS q_state,
        (SELECT c.q_child FROM {spawn} AS c WHERE c.q_run = w.q_run AND c.q_state IS NULL LIMIT 1) IS NOT NULL AS q_going
    FROM {wakes} AS w WHERE w.q_name = '' ORDER BY w.q_child LIMIT $1::integer FOR UPDATE SKIP LOCKED
), q_left AS MATERIALIZED (
    SELECT q_run FROM q_taken WHERE q_going AND coalesce(q_state, '') NOT IN ('queued', 'done')
), q_spent AS (
    DELETE FROM {wakes} AS w WHERE w.ctid = ANY (ARRAY(SELECT q_ctid FROM q_taken WHERE q_run NOT IN (SELECT q_run FROM q_left)))
), q_forgotten AS (
    DELETE FROM {spawn} AS c WHERE c.q_run = ANY (ARRAY(SELECT q_run FROM q_taken WHERE q_state IS NULL AND NOT q_going))
)
SELECT c.q_name, c.q_child FROM {spawn} AS c WHERE c.q_run = ANY (ARRAY(SELECT q_run FROM q_left)) AND c.q_state IS NULL AND c.q_child + 0 > $2::bigint
ORDER BY c.q_child + 0 LIMIT $1::integer`),
	}
}

// Adopt makes some messages a run's children, in the transaction that enqueues them.
func (c *Children) Adopt(ctx context.Context, db DB, b Brood, ids []int64) error {
	_, err := db.Exec(ctx, c.adopt.sql, b.Run, b.Name, b.Key, ids)
	return err
}

// Ends lists the ends of some children in order, or none unless all have ended.
func (c *Children) Ends(ctx context.Context, db DB, b Brood) ([]ChildEnd, error) {
	return collect(ctx, db, c.ends, pgx.RowToStructByPos[ChildEnd], b.Run, b.Name, b.Key)
}

// Woken counts the wakes that were looked at, the runs that were told, and those that were locked.
type Woken struct{ Taken, Told, Busy int64 }

// Wake tells the runs whose children have all ended. It gives one row.
func (c *Children) Wake(ctx context.Context, db DB, most int32) ([]Woken, error) {
	return collect(ctx, db, c.wake, pgx.RowToStructByPos[Woken], most)
}

// Orphans lists a page of the children to cancel, by id from after one, and forgets the cancelled runs that have none.
func (c *Children) Orphans(ctx context.Context, db DB, after int64) ([]Orphan, error) {
	return collect(ctx, db, c.orphans, pgx.RowToStructByPos[Orphan], int32(WakePage), after)
}
