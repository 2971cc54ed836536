// Package statement is the contract between the runtime and the statements
// that are generated for each queue.
//
// A statement's function may be called twice for one execution, first to
// queue it and then to read its result, so it does nothing but call sqlc's code.
package statement

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/control/gen"
)

// DB is what sqlc's code runs on.
type DB = gen.DBTX

// Func is one statement.
type Func[Args, Result any] func(ctx context.Context, db DB, args Args) (Result, error)

// Producer holds the statements that a client runs. A queue has the first two
// or, if it has a unique key, the next two. With shards it has Add in place of all but Twins.
type Producer struct {
	Enqueue     Func[Enqueue, int64]
	EnqueueMany Func[Enqueue, []int64]
	Insert      Func[Enqueue, []Placed]
	Twins       Func[Enqueue, []Placed]

	// TakesEach is false in code from the first release's generator, whose statements ignore [Enqueue.Each].
	TakesEach bool

	Add    Func[Enqueue, []Added]
	AddOne Func[Enqueue, []Added] // nil if it is unique, or a default can decide the shard
	Draw   Func[int32, []int64]   // ids, in order

	// These are for calls that go straight to a node. Spreads is set if any shard suits any message.
	Put     Func[Enqueue, int64] // counts the rows; nil if it is unique
	Place   Func[Enqueue, Added] // draws one message's id, and finds its shard; nil if it spreads, or a default can decide that
	Spreads bool

	Hash     Func[Enqueue, int64] // of a key; for a rate per key
	Recall   Func[int64, int64]   // a key's deferred messages
	Failures Func[int64, int64]   // of a group
}

// Worker holds the statements that work a queue of M, or one shard of it.
type Worker[M any] struct {
	Open Open                            // nil unless it is a shard
	Gate func(context.Context, DB) error // nil unless it is a shard that limits each key

	Lease                     Func[Lease, []Leased[M]]
	Finish                    Func[Finish, []int64]
	Complete                  Func[Complete, []Miss]
	Record                    Func[Record, []Miss]
	Reclaim                   Func[Fence, []Miss]
	Prune                     Func[Prune, Pruned]      // nil unless the queue retains messages
	DeadPrune, CancelledPrune Func[Prune, Pruned]      // likewise
	Claim                     Func[Fence, []Unclaimed] // nil unless it is at-most-once or has a condition
	Hold                      Func[Fence, int64]       // nil unless it is transactional; counts the rows locked
	Promote                   Func[Promote, int64]     // nil, as is Parked, unless it parks messages
	Parked                    Func[Page, []int64]
	Spent                     Func[[]int64, []int64]  // nil unless it has groups
	Draw                      Func[Draw, []Leased[M]] // nil, as is Admit, unless it is fair
	Admit                     Func[Draw, int64]

	// In a transactional queue, Complete can fail where it would return a miss, and can wait for its rows so that it needs no Hold.
	CompleteFails, CompleteWaits bool

	// Code from the first release's generator sets these. The runtime uses those of [Table].
	Peek       Func[Peek, []Due]
	Renew      Func[Renew, []Miss]
	Cancelling Func[[]int64, []int64]
	Sweep      Func[Sweep, []Live]
	Recheck    Func[Recheck, []Live]
}

// Enqueue is Count messages, column by column, in PostgreSQL's text form.
type Enqueue struct {
	Columns     [][]pgtype.Text
	Count       int32
	IDs         []int64 // from Draw
	Shards      []int32 // to choose among, if it spreads; nil for all
	Delay       time.Duration
	NotBefore   pgtype.Text
	Notify      bool
	Priority    int16
	Group       int64 // zero for none
	ScheduledAt pgtype.Text
	Trace       string // empty for none
	Metadata    string // JSON, or empty
	Each        Each
}

// Each holds the settings of each message of an [Enqueue], in place of those that all would share. Its lists are nil if they do.
type Each struct {
	Delays     []time.Duration
	NotBefore  []pgtype.Text
	Priorities []int16
	Groups     []int64
	// Only the messages of different calls differ in these.
	Traces, Metadata []string
}

// Add appends the settings that a message would have if it went alone.
func (e *Each) Add(alone *Enqueue) {
	e.Delays, e.NotBefore = append(e.Delays, alone.Delay), append(e.NotBefore, alone.NotBefore)
	e.Priorities, e.Groups = append(e.Priorities, alone.Priority), append(e.Groups, alone.Group)
}

// Added is a new message of a queue with shards.
type Added struct {
	ID    int64
	Shard int32
}

// Open begins a trip on a shard's node.
type Open func(context.Context, DB) (Opened, error)

// Opened is the clock and the transactions of the server that has the rows.
type Opened = gen.OpenTripRow

// Placed is the row that stands for the Nth message of an Enqueue.
type Placed struct {
	N  int32
	ID int64
}

// End is the state of a message, and its result.
type End[R any] struct {
	ID     int64
	State  string
	Error  string
	Result R
	Unfit  error // why Result could not be read
}

// Span is a stretch of the due index, both ends included.
type Span struct {
	Level   int16 // of priority, from 1
	FromDue pgtype.Timestamptz
	FromID  int64
	Until   pgtype.Timestamptz
}

// Lease asks for the first Limit free messages of a span or, with priorities,
// of the spans in the lists.
type Lease struct {
	Span
	Levels           []int16
	FromDues, Untils []pgtype.Timestamptz
	FromIDs          []int64

	PerKey      int32
	KeyLimits   string // a JSON object of the keys that have another limit than PerKey
	Reach       int32  // how many rows to look at, with those that are parked; at least Limit
	Limit       int32
	Token       int64
	Lease       time.Duration
	MaxAttempts int32
	Suspects    bool // take also a message that may have killed a worker
}

// Leased is a message that is now this worker's.
type Leased[M any] struct {
	ID          int64
	Place       pgtype.TID
	DueAt       pgtype.Timestamptz
	EnqueuedAt  pgtype.Timestamptz
	Attempt     int32
	Lapses      int32
	Locked      int32 // by the whole statement; where keys are limited, Limit if it stopped short of the span's end and otherwise zero
	Level       int16 // zero without priorities
	Key         int64
	Parked      bool // not leased after all: its key has no room
	Group       int64
	ScheduledAt pgtype.Timestamptz
	Trace       string
	Metadata    string  // JSON, or empty
	Uses        []int64 // for each of the queue's limits, the message's key and its cost
	Drawn       Drawn
	Progress    *Progress // nil unless the queue has steps or a checkpoint
	Message     M
	Unfit       error // why Message could not be read
}

// Peek asks when the next delayed message is due, if that is Within this time.
type Peek struct {
	Level  int16
	Within time.Duration
}

// Due is when a message is due.
type Due = pgtype.Timestamptz

// Fence names messages, each with the token that it must still have.
type Fence struct {
	IDs    []int64
	Tokens []int64
}

// Miss is a message of a Fence that a statement did not write.
type Miss struct {
	ID   int64
	Busy bool // its token holds but its row was locked; otherwise the lease is lost
}

// Unclaimed is a message that must not start.
type Unclaimed struct {
	Miss
	Cancelled bool // by its condition
}

// Renew extends leases.
type Renew struct {
	Fence
	Lease time.Duration
}

// Finish holds successes, each with the place of its row when it was leased.
// The statement returns the ids that it wrote.
type Finish struct {
	Fence
	Places []pgtype.TID
}

// Complete holds successes, and the values of each one's result if it has one.
type Complete struct {
	Fence
	Results [][]pgtype.Text
}

// Result lists one field of the results.
func (c Complete) Result(field int) []pgtype.Text {
	values := make([]pgtype.Text, len(c.Results))
	for i, result := range c.Results {
		if field < len(result) { // middleware can succeed without calling the handler
			values[i] = result[field]
		}
	}
	return values
}

// Promote admits parked messages until each of the keys has PerKey.
type Promote struct {
	Keys      []int64
	PerKey    int32
	KeyLimits string // as in a [Lease]
}

// Page asks for Limit values, starting at From.
type Page struct {
	From  int64
	Limit int32
}

// Record holds the outcomes other than success, field by field.
type Record struct {
	Fence
	States      []string
	Delays      []time.Duration
	Refunds     []bool
	Returns     []bool // its handler has returned, and so did not kill the worker
	Errors      []string
	Deferrals   []bool
	Awaits      []string
	ExpireAfter time.Duration
	Unfollowed  bool // they get no on_finish message
	Unreported  bool // they get no on_failure message
}

// Sweep asks for the first Limit queued rows of a span.
type Sweep struct {
	Span
	Limit       int32
	MaxAttempts int32
}

// Recheck asks which of some rows are still queued.
type Recheck struct {
	IDs         []int64
	MaxAttempts int32
}

// Live is a queued row.
type Live struct {
	ID          int64
	DueAt       pgtype.Timestamptz
	Token       int64
	LeasedUntil pgtype.Timestamptz
	Suspect     bool
}

// Prune deletes up to Limit rows that have been finished for longer than Retain,
// starting with those that finished at From.
type Prune struct {
	From   pgtype.Timestamptz
	Retain time.Duration
	Limit  int32
}

// Pruned is what a prune deleted, and when the last of them had finished.
type Pruned struct {
	Count int64
	Last  pgtype.Timestamptz
}
