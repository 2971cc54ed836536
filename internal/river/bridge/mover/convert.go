package mover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/river/bridge"
	"github.com/qgen-go/qgen/internal/store/format"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// refusal is why a job stays in River. The reason is the same for many jobs, and the detail is of one.
type refusal struct{ reason, detail string }

func refuse(format string, args ...any) *refusal {
	return &refusal{reason: fmt.Sprintf(format, args...)}
}

// rules are what a queue's declaration asks of a job.
type rules struct {
	attempts, levels int
	life             time.Duration  // zero for ever
	byKey            map[string]int // the columns, by their folded names
	readers          []func(raw string) (string, error)
}

func rulesOf(q *admin.Queue) (r rules, err error) {
	r.byKey = map[string]int{}
	for i, c := range q.Columns {
		r.byKey[bridge.Fold(c.Name)], r.readers = i, append(r.readers, load.GoJSON(c))
	}
	var attemptsErr, levelsErr error
	r.attempts, attemptsErr = strconv.Atoi(cmp.Or(q.Options["max_attempts"], strconv.Itoa(model.DefaultOptions().MaxAttempts)))
	r.levels, levelsErr = strconv.Atoi(cmp.Or(q.Options["priorities"], "1"))
	if life := q.Options["expire_after"]; life != "" && life != "none" {
		r.life, err = load.ParseDelay(life)
	}
	if err = cmp.Or(err, attemptsErr, levelsErr); err != nil {
		err = fmt.Errorf("read the options of %s: %w", q.Table(), err)
	}
	return r, err
}

// ownColumns are those of qgen's that a job fills, in the order in which convert gives their values.
func ownColumns(q *admin.Queue) []admin.Column {
	columns := []admin.Column{
		{Name: "q_state", Base: sqltext.Name(q.Namespace, "q_state")}, {Name: "q_attempt", Base: "integer"}, {Name: "q_errors", Base: "jsonb"},
		{Name: "q_enqueued_at", Base: "timestamptz"}, {Name: "q_due_at", Base: "timestamptz"}, {Name: "q_finished_at", Base: "timestamptz"},
	}
	if q.Has("priorities") {
		columns = append(columns, admin.Column{Name: "q_priority", Base: "smallint"})
	}
	if q.Staged() {
		columns = append(columns, admin.Column{Name: stage.Column, Base: "smallint"})
	}
	return columns
}

// convert gives the text of each column for a job, with nil for its default.
func (t *target) convert(j *job, dropMetadata bool) ([]*string, *refusal) {
	given, why := t.fields(j, dropMetadata)
	if why = cmp.Or(why, t.admit(j)); why != nil {
		return nil, why
	}
	values, size := make([]*string, len(t.queue.Columns)), 0
	for i, c := range t.queue.Columns {
		raw, required := string(given[i]), !c.Nullable && c.Default == ""
		if raw == "" || raw == "null" && (!required || !strings.HasPrefix(c.Base, "json") || c.Array) {
			if required {
				return nil, refuse("it has no value for %s; give the column a default, or allow NULL", sqltext.Name(c.Name))
			}
			continue
		}
		text, err := t.readers[i](raw)
		if err != nil {
			return nil, &refusal{fmt.Sprintf("its value does not fit %s, of type %s; mend the job or the declaration", sqltext.Name(c.Name), c.Type), err.Error()}
		}
		values[i], size = &text, size+c.Size(text)
	}
	if size > admin.MaxMessageBytes {
		return nil, refuse("its message would take over %d MiB; let River run it", admin.MaxMessageBytes>>20)
	}
	state, place := "queued", stage.New
	if j.State == discarded {
		state, place = "dead", stage.Left
	}
	values = append(values, &state, new(strconv.Itoa(j.Attempt)), errorsOf(j), &j.CreatedAt, &j.ScheduledAt, j.FinalizedAt)
	if t.queue.Has("priorities") {
		values = append(values, new(strconv.Itoa(j.Priority)))
	}
	if t.queue.Staged() {
		values = append(values, &place)
	}
	return values, nil
}

// admit refuses a job that the queue would treat worse than River does.
func (t *target) admit(j *job) *refusal {
	switch {
	case j.Priority > t.levels:
		return refuse("it has priority %d; declare priorities = 4", j.Priority)
	case j.MaxAttempts == 1 && t.attempts > 1 && t.queue.Options["delivery"] != string(model.AtMostOnce) && j.State != discarded:
		return refuse("River would never try it twice, and the queue would; declare max_attempts = 1 or delivery = 'at_most_once'")
	case j.State == discarded:
	case j.paused:
		return refuse("River's queue %q is paused, and the job would run at once; resume that, after `qgen pause` if it is still to wait", j.Queue)
	case j.Attempt >= t.attempts:
		return refuse("it has used all %d of the queue's attempts, but not River's; raise max_attempts", t.attempts)
	case t.life > 0 && j.age >= t.life:
		return refuse("it would expire before it ran; raise expire_after")
	}
	return nil
}

// fields gives the JSON for each of the queue's columns, with nil where the job has none.
func (t *target) fields(j *job, dropMetadata bool) ([]json.RawMessage, *refusal) {
	given := make([]json.RawMessage, len(t.queue.Columns))
	put := func(name string, raw json.RawMessage) bool {
		i := slices.IndexFunc(t.queue.Columns, func(c admin.Column) bool { return c.Name == name })
		ok := i >= 0
		if !ok {
			i, ok = t.byKey[bridge.Fold(name)]
		}
		if ok = ok && given[i] == nil; ok {
			given[i] = raw
		}
		return ok
	}
	put(bridge.ID, strconv.AppendInt(nil, j.ID, 10))
	if bytes.Contains(j.Metadata, []byte(`"river:resumable`)) && !dropMetadata {
		return nil, refuse("it has finished some of its steps, which would run again; let River run it")
	}
	if !put(bridge.Tags, j.Tags) && !dropMetadata && string(j.Tags) != "[]" {
		return nil, refuse("its tags would be dropped; add the column %s text[], or pass --drop-metadata", bridge.Tags)
	}
	if !put(bridge.Metadata, j.Metadata) && !dropMetadata {
		if own := ownMetadata(j); own != "" {
			return nil, &refusal{fmt.Sprintf("its metadata would be dropped; add the column %s jsonb, or pass --drop-metadata", bridge.Metadata), own}
		}
	}
	if put(bridge.Args, j.Args) {
		return given, nil
	}
	var args map[string]json.RawMessage
	if json.Unmarshal(j.Args, &args) != nil {
		return nil, refuse("its arguments are not a JSON object; declare the one column %s jsonb", bridge.Args)
	}
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if !put(key, args[key]) {
			return nil, refuse("its field %.60q would be dropped; add a column for it", key)
		}
	}
	return given, nil
}

// bookkeeping is the keys of metadata that say only what River did with a job.
var bookkeeping = []string{"snoozes", "periodic", "unique_key_conflict", "river:periodic_job_id", "river:rescue_count", "river:unique_nonce"}

// ownMetadata says what a job has beside those, such as its logs. It is empty if there is nothing.
func ownMetadata(j *job) string {
	var metadata map[string]json.RawMessage
	if json.Unmarshal(j.Metadata, &metadata) != nil {
		return "it is not a JSON object"
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if !slices.Contains(bookkeeping, key) {
			return fmt.Sprintf("it has the key %.60q", key)
		}
	}
	return ""
}

// errorsOf is a job's q_errors, which has room for the first and the recent ones.
func errorsOf(j *job) *string {
	type failure struct {
		Attempt int       `json:"attempt"`
		At      time.Time `json:"at"`
		Error   string    `json:"error"`
		Trace   string    `json:"trace,omitempty"`
	}
	var failures []failure
	for i, raw := range j.Errors {
		if i > 0 && i < len(j.Errors)-format.RecentErrors {
			continue
		}
		var f failure
		if json.Unmarshal(raw, &f) != nil {
			f = failure{Attempt: i + 1, Error: string(raw)}
		}
		f.Error, f.Trace = strings.TrimSpace(f.Error+"\n\n"+f.Trace), ""
		failures = append(failures, f)
	}
	if len(failures) == 0 {
		return nil
	}
	text, _ := json.Marshal(failures) // each was read from JSON
	return new(string(text))
}
