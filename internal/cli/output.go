package cli

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
	"github.com/qgen-go/qgen/internal/river/bridge/mover"
	"github.com/qgen-go/qgen/internal/store/model"
)

// These types are what --json prints, and scripts depend on them. A field may
// be added, but never renamed, removed or given another meaning. Every field is
// always present, a list is never null, and times are in UTC.

type queueNameJSON struct {
	Namespace string `json:"namespace"`
	Queue     string `json:"queue"`
}

func nameJSON(q *admin.Queue) queueNameJSON { return queueNameJSON{q.Namespace, q.Name} }

type statusJSON struct {
	Queues []queueStatusJSON `json:"queues"`
}

type queueStatusJSON struct {
	queueNameJSON
	Paused      bool                  `json:"paused"`
	PausedAt    *time.Time            `json:"paused_at"`
	Counts      map[admin.State]int64 `json:"counts"` // null with an error
	WaitSeconds float64               `json:"wait_seconds"`
	Estimated   []string              `json:"estimated"` // keys of counts, and "wait_seconds"
	Bytes       int64                 `json:"bytes"`
	LastMinute  outcomesJSON          `json:"last_minute"`
	Workers     []queueWorkerJSON     `json:"workers"`
	Problems    []problemJSON         `json:"problems"`
	Keys        []keyStatusJSON       `json:"keys"` // empty unless the queue was named
	Limits      []sharedLimitJSON     `json:"limits"`
	Error       *string               `json:"error"`

	limits []admin.LimitUsage
}

type problemJSON struct {
	Check health.Kind `json:"check"`
	Harms bool        `json:"harms"`
	Label string      `json:"label"`
	Why   string      `json:"why"`
}

type outcomesJSON struct {
	Done    int64 `json:"done"`
	Retried int64 `json:"retried"`
	Failed  int64 `json:"failed"`
}

type queueWorkerJSON struct {
	Host          string    `json:"host"`
	PID           int       `json:"pid"`
	StartedAt     time.Time `json:"started_at"`
	Running       int       `json:"running"`
	Concurrency   int       `json:"concurrency"`
	Notifications string    `json:"notifications"`
	Stopped       *string   `json:"stopped"`
}

type listingJSON struct {
	Messages   []messageJSON `json:"messages"`
	NextCursor *string       `json:"next_cursor"`
}

type messageJSON struct {
	queueNameJSON
	ID          int64              `json:"id"`
	State       admin.State        `json:"state"`
	Cancelling  bool               `json:"cancelling"`
	Attempt     int                `json:"attempt"`
	Priority    *int               `json:"priority"`
	Group       *int64             `json:"group"`
	EnqueuedAt  time.Time          `json:"enqueued_at"`
	DueAt       time.Time          `json:"due_at"`
	LeasedUntil *time.Time         `json:"leased_until"`
	FinishedAt  *time.Time         `json:"finished_at"`
	Message     json.RawMessage    `json:"message"`
	ResultText  map[string]*string `json:"result_text"` // null unless it is done and has one
	Errors      []failureJSON      `json:"errors"`
	Secret      []string           `json:"secret"`   // the columns that message leaves out
	Metadata    map[string]string  `json:"metadata"` // null if it has none
}

type failureJSON struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
	Error   string    `json:"error"`
}

type changeJSON struct {
	queueNameJSON
	Changed    int64         `json:"changed"`
	Stopping   int64         `json:"stopping"`
	Duplicates int64         `json:"duplicates"`
	Moved      int64         `json:"moved"` // left, as they had run or changed since the count
	Refused    []refusalJSON `json:"refused"`
	NoFollowUp []refusalJSON `json:"no_follow_up"` // changed, but the database refused their on_finish messages
	Complete   bool          `json:"complete"`     // false after an interrupt or a failure, or if a filter's messages were refused
}

type refusalJSON struct {
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
}

func toRefusalsJSON(notes []admin.Note) []refusalJSON {
	out := []refusalJSON{}
	for _, n := range notes {
		out = append(out, refusalJSON(n))
	}
	return out
}

type erasureJSON struct {
	Queues     []erasedJSON     `json:"queues"`     // all that were searched
	Unsearched []unsearchedJSON `json:"unsearched"` // those whose column cannot hold the value
	Complete   bool             `json:"complete"`   // a last look found nothing left
}

type erasedJSON struct {
	queueNameJSON
	Messages  int64 `json:"messages"`
	Schedules int64 `json:"schedules"`
	Groups    int64 `json:"groups"`
}

type unsearchedJSON struct {
	queueNameJSON
	Reason string `json:"reason"`
}

type pauseJSON struct {
	queueNameJSON
	Paused  bool `json:"paused"`
	Changed bool `json:"changed"`
}

type rateJSON struct {
	queueNameJSON
	PerSecond         *float64 `json:"per_second"` // null for no limit
	DeclaredPerSecond *float64 `json:"declared_per_second"`
	Overridden        bool     `json:"overridden"`
	ThrottledSeconds  float64  `json:"throttled_seconds"`
}

type diagnosisJSON struct {
	Healthy  bool          `json:"healthy"`
	Findings []findingJSON `json:"findings"`
}

type findingJSON struct {
	Check     string   `json:"check"`
	Harms     bool     `json:"harms"`
	Namespace *string  `json:"namespace"`
	Queue     *string  `json:"queue"`
	Summary   string   `json:"summary"`
	Details   []string `json:"details"`
	Cause     string   `json:"cause"`
	Fix       string   `json:"fix"`
}

type moveJSON struct {
	Kinds  []kindJSON `json:"kinds"`
	DryRun bool       `json:"dry_run"`
}

type kindJSON struct {
	Kind       string     `json:"kind"`
	Namespace  *string    `json:"namespace"`
	Queue      *string    `json:"queue"`
	Moved      int64      `json:"moved"`
	OtherLimit int64      `json:"other_limit"`
	Left       []leftJSON `json:"left"`
}

type leftJSON struct {
	Reason   string        `json:"reason"`
	Count    int64         `json:"count"`
	Unfit    bool          `json:"unfit"`
	Examples []exampleJSON `json:"examples"`
}

type exampleJSON struct {
	ID     int64   `json:"id"`
	Detail *string `json:"detail"`
}

func toMoveJSON(kinds []mover.Kind, dryRun bool) moveJSON {
	out := moveJSON{Kinds: []kindJSON{}, DryRun: dryRun}
	for _, k := range kinds {
		kind := kindJSON{k.Kind, nullIfZero(k.Namespace), nullIfZero(k.Queue), k.Moved, k.OtherLimit, []leftJSON{}}
		for _, some := range k.Left {
			left := leftJSON{some.Reason, some.Count, some.Unfit, []exampleJSON{}}
			for _, example := range some.Examples {
				left.Examples = append(left.Examples, exampleJSON{example.ID, nullIfZero(example.Detail)})
			}
			kind.Left = append(kind.Left, left)
		}
		out.Kinds = append(out.Kinds, kind)
	}
	return out
}

func toMessageJSON(q *admin.Queue, m admin.Message) messageJSON {
	out := messageJSON{
		queueNameJSON: nameJSON(q), ID: m.ID, State: m.State, Cancelling: m.Cancelling, Attempt: m.Attempt,
		Priority: nullIfZero(m.Priority), Group: nullIfZero(m.Group), EnqueuedAt: m.EnqueuedAt.UTC(), DueAt: m.DueAt.UTC(),
		LeasedUntil: inUTC(m.LeasedUntil), FinishedAt: inUTC(m.FinishedAt), Message: m.JSON, Errors: []failureJSON{},
		Secret: []string{}, Metadata: m.Metadata,
	}
	for _, c := range q.Columns {
		if c.Hidden {
			out.Secret = append(out.Secret, c.Name)
		}
	}
	for _, e := range m.Errors {
		out.Errors = append(out.Errors, failureJSON{e.Attempt, e.At.UTC(), e.Error})
	}
	if m.State == admin.Done && len(q.Result) > 0 {
		out.ResultText = map[string]*string{}
		for i, c := range q.Result {
			out.ResultText[resultField(c)] = m.Results[i]
		}
	}
	return out
}

func resultField(c admin.Column) string {
	return strings.TrimPrefix(c.Name, model.ResultColumn(&model.Column{}))
}

func nullIfZero[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

func inUTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}
