package statement

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Progress is what earlier attempts at a run have stored, and what this one has to add.
type Progress struct {
	Steps, Checkpoint string // JSON, or empty
	// Latest is the newest checkpoint of this attempt, and Saved the number of the last that is known to be stored.
	Latest atomic.Pointer[Checkpoint]
	Saved  atomic.Int64
	// Stepped is set once a step has finished in this attempt.
	Stepped atomic.Bool
}

// Checkpoint is one of an attempt's, which are numbered from 1.
type Checkpoint struct {
	Number int64
	Value  string
}

// Checkpoints is one checkpoint for each of some runs.
type Checkpoints struct {
	Fence
	Numbers []int64
	Values  []string
}

// Add appends one.
func (c *Checkpoints) Add(id, token int64, latest *Checkpoint) {
	c.Fence.Add(id, token)
	c.Numbers, c.Values = append(c.Numbers, latest.Number), append(c.Values, latest.Value)
}

// Step is a write to one step of a run.
type Step struct {
	Name, Key string
	Order     int32
	State     step.State
	Value     string        // JSON, or empty
	Took      int32         // see [step.Stored]
	Ran       time.Duration // before this write
	Wait      time.Duration // from this write until its deadline
}

// Steps is writes to different steps, field by field.
type Steps struct {
	Fence
	Names, Keys, States, Values []string
	Orders, Tooks               []int32
	Rans, Waits                 []time.Duration
}

// Add appends one.
func (s *Steps) Add(id, token int64, w *Step) {
	s.Fence.Add(id, token)
	s.Names, s.Keys, s.States, s.Values = append(s.Names, w.Name), append(s.Keys, w.Key), append(s.States, string(w.State)), append(s.Values, w.Value)
	s.Orders, s.Tooks, s.Rans, s.Waits = append(s.Orders, w.Order), append(s.Tooks, w.Took), append(s.Rans, w.Ran), append(s.Waits, w.Wait)
}

// Runs is the statements on the steps and checkpoints in one shard.
type Runs struct{ write, commit, save query }

// writeSQL holds each run's row until it commits, so no later lease can miss a step. It can be sent again: a step that
// has finished stays as it is, and so does a deadline.
const writeSQL = `WITH q_input AS MATERIALIZED (
    SELECT unnest($1::bigint[]) AS q_id, unnest($2::bigint[]) AS q_token, unnest($3::text[]) AS q_name, unnest($4::text[]) AS q_key,
        unnest($5::text[]) AS q_state, unnest($6::text[]) AS q_value, unnest($7::integer[]) AS q_order, unnest($8::integer[]) AS q_took,
        unnest($9::interval[]) AS q_ran, unnest($10::interval[]) AS q_wait
), q_fenced AS MATERIALIZED (
    SELECT q_input.*, q_input.q_state IN ` + step.Finished + ` AS q_ends,
        (SELECT m.q_attempt + m.q_lapses FROM {table} WHERE {fence} AND {queued} FOR NO KEY UPDATE{skip}) AS q_tries
    FROM q_input
), q_afresh AS (
    UPDATE {table} SET q_attempt = 1, q_lapses = 0 WHERE m.q_id = ANY (ARRAY(SELECT q_id FROM q_fenced WHERE q_tries > 1 AND q_ends))
), q_written AS (
    INSERT INTO {steps} AS s (q_run, q_name, q_key, q_order, q_state, q_value, q_took, q_began_at, q_ended_at, q_until)
    SELECT q_id, q_name, q_key, q_order, q_state, nullif(q_value, '')::json, nullif(q_took, 0), statement_timestamp() - q_ran,
        CASE WHEN q_ends THEN statement_timestamp() END, CASE WHEN q_state = 'waits' THEN statement_timestamp() + q_wait END
    FROM q_fenced WHERE q_tries IS NOT NULL
    ON CONFLICT (q_run, q_name, q_key, q_nth) DO UPDATE
    SET q_state = excluded.q_state, q_value = excluded.q_value, q_took = excluded.q_took, q_ended_at = excluded.q_ended_at,
        q_until = coalesce(s.q_until, excluded.q_until), q_began_at = CASE WHEN s.q_state = 'unsent' THEN excluded.q_began_at ELSE s.q_began_at END
    WHERE s.q_state NOT IN ` + step.Finished + `
)
SELECT q_input.q_id, {busy} FROM q_fenced AS q_input WHERE q_input.q_tries IS NULL`

const saveSQL = `WITH q_input AS MATERIALIZED (
    SELECT unnest($1::bigint[]) AS q_id, unnest($2::bigint[]) AS q_token, unnest($3::bigint[]) AS q_number, unnest($4::text[])::json AS q_value
), q_fenced AS MATERIALIZED (
    SELECT q_row.q_ctid, q_input.q_id, q_input.q_number, q_input.q_value, q_row.q_saves >= q_input.q_number AS q_late
    FROM q_input, LATERAL (
        SELECT m.ctid::tid AS q_ctid, coalesce(m.q_saves, 0) AS q_saves FROM {table} WHERE {fence} AND {queued} FOR UPDATE SKIP LOCKED
    ) AS q_row
), q_written AS (
    UPDATE {table} SET q_checkpoint = q_fenced.q_value, q_saves = q_fenced.q_number
    FROM q_fenced WHERE m.ctid = q_fenced.q_ctid AND NOT q_fenced.q_late{pin} RETURNING m.q_id
)
SELECT q_input.q_id, ` + busySQL + `
FROM q_input
WHERE q_input.q_id NOT IN (SELECT q_written.q_id FROM q_written) AND q_input.q_id NOT IN (SELECT q_fenced.q_id FROM q_fenced WHERE q_fenced.q_late)`

const busySQL = "(SELECT count(*) FROM {table} WHERE {fence} AND {queued}) > 0"

// NewRuns spells the statements for a shape.
func NewRuns(s Shape) *Runs {
	spell, text := speller(s, ""), step.TablesOf(s.Namespace, s.Name).Spell(writeSQL)
	return &Runs{
		write:  spell("WriteSteps", 10, false, strings.NewReplacer("{skip}", " SKIP LOCKED", "{busy}", busySQL).Replace(text)),
		commit: spell("CommitStep", 10, false, strings.NewReplacer("{skip}", "", "{busy}", "('"+row.LeaseLost+"' || q_input.q_id::text)::boolean").Replace(text)),
		save:   spell("SaveCheckpoints", 4, false, saveSQL),
	}
}

func (s *Steps) send(ctx context.Context, db DB, q query) ([]Miss, error) {
	return collect(ctx, db, q, pgx.RowToStructByPos[Miss], s.IDs, s.Tokens, s.Names, s.Keys, s.States, s.Values, s.Orders, s.Tooks, s.Rans, s.Waits)
}

// Write stores steps of the runs whose tokens hold and whose rows are not locked, and returns the other runs.
func (r *Runs) Write(ctx context.Context, db DB, a *Steps) ([]Miss, error) {
	return a.send(ctx, db, r.write)
}

// Commit is Write for a step's own transaction. It waits for the row, and fails if the token is gone, so that the COMMIT behind it rolls back.
func (r *Runs) Commit(ctx context.Context, db DB, a *Steps) ([]Miss, error) {
	return a.send(ctx, db, r.commit)
}

// Save is Write for checkpoints.
func (r *Runs) Save(ctx context.Context, db DB, a *Checkpoints) ([]Miss, error) {
	return collect(ctx, db, r.save, pgx.RowToStructByPos[Miss], a.IDs, a.Tokens, a.Numbers, a.Values)
}
