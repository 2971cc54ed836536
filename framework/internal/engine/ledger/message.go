package ledger

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// State is where a held message is on its way.
type State uint8

// The states, in the order of a message's way.
const (
	Gone      State = iota // not held
	Leased                 // it has no slot yet
	Waiting                // it has a slot, and waits for a limit or for its turn to be claimed
	Claiming               // its claim is under way
	Running                // its handler has started
	Recording              // its outcome is yet to be stored
	states
)

func (s State) String() string {
	return [states]string{"gone", "leased", "waiting", "claiming", "running", "recording"}[s]
}

// follows lists the states that each can change to.
var follows = [states][]State{
	Gone:      {Leased},
	Leased:    {Waiting, Recording},
	Waiting:   {Claiming, Running, Recording},
	Claiming:  {Waiting, Recording, Gone},
	Running:   {Recording, Gone},
	Recording: {Gone},
}

// Message is one attempt at a message, from its lease until its outcome is stored.
type Message struct {
	Job
	Row   Row
	Lease Lease

	// These belong to the handler's goroutine while it is running.
	Outcome outcome.Outcome
	InDoubt bool // a write of the outcome may have committed
	Account Account

	state State
	call  *Call // while it has a slot
	index int   // among the held
}

// Account is what there is to tell of an attempt beyond its outcome. Nothing that is stored depends on it.
type Account struct {
	// Err is the error that its outcome was made from.
	Err error
	// Row is how the transaction that wrote its outcome left it, or nil if that was not read.
	Row *statement.Standing
	// Missed is set if that write found its token gone, and Committing if its handler's commit is in doubt.
	Missed, Committing bool
}

// Job is what a handler sees and gives.
type Job struct {
	ID          int64
	Attempt     int
	EnqueuedAt  time.Time
	DueAt       time.Time
	ScheduledAt time.Time
	Trace       string
	Metadata    string // JSON, or empty
	Body        Body
	Progress    *statement.Progress // nil unless the queue has steps or a checkpoint
	Result      []pgtype.Text
}

// Body points to a message of the queue's generated type. Only the queue's own glue looks into it,
// so that the engine is compiled once and not for each queue.
type Body any

// Row is where a message is stored.
type Row struct {
	Shard int // the number of its route
	Level int // of priority, from 0
	Due   anchor.Stamp
	Key   int64
	Group int64
	Uses  []int64    // see [statement.Leased]
	Place pgtype.TID // not Valid once the row may have moved
	Bytes int
}

// Lease is a worker's right to a message.
type Lease struct {
	Token   int64
	Began   time.Time
	Expires time.Time // on this machine's clock, and no later than on the database's
	// Suspect is set if the message may have killed a worker.
	Suspect   bool
	Lost      bool // its token is gone, or was never this attempt's to renew
	Cancelled bool // by an operator
}

// State is where it is.
func (m *Message) State() State { return m.state }

// Call is the call that it is part of, or nil if it has no slot.
func (m *Message) Call() *Call { return m.call }

// Position is its place in the due index.
func (m *Message) Position() anchor.Position { return anchor.Position{Due: m.Row.Due, ID: m.ID} }

// Ends reports whether its outcome is a final state.
func (m *Message) Ends() bool { return m.Outcome.State != outcome.Queued }

// Number is that of the attempt. In a workflow they count from the last step that finished.
func (m *Message) Number() int {
	if m.Progress != nil && m.Progress.Stepped.Load() {
		return 1
	}
	return m.Attempt
}

// Judge turns an error, or nil, into an outcome of this attempt, and keeps the error.
func (m *Message) Judge(policy outcome.Policy, err error, interrupted bool) outcome.Outcome {
	const spread = 0x9e3779b97f4a7c15 // neighbours share a token, and should not share a delay
	m.Account.Err = err
	return policy.Judge(err, outcome.Attempt{Number: m.Number(), Interrupted: interrupted, Luck: uint64(m.Lease.Token) + spread*uint64(m.ID)})
}

// Log says what an outcome that has an error does to the message.
func (m *Message) Log(ctx context.Context, log *slog.Logger, o outcome.Outcome) {
	if o.Error == "" {
		return
	}
	attrs := []slog.Attr{slog.Int64("id", m.ID), slog.Int("attempt", m.Number()), slog.String("error", o.Error)}
	switch o.State {
	case outcome.Queued:
		log.LogAttrs(ctx, slog.LevelWarn, "qgen: message will be tried again", append(attrs, slog.Duration("in", o.Delay))...)
	case outcome.Cancelled:
		log.LogAttrs(ctx, slog.LevelInfo, "qgen: message is cancelled", attrs...)
	default:
		log.LogAttrs(ctx, slog.LevelError, "qgen: message is "+string(o.State), attrs...)
	}
}

// Interrupt ends the context of its handler, and reports whether it had one to end.
func (m *Message) Interrupt() bool { return m.state == Running && m.call.Context.interrupt() }

// Locked reports whether its own transaction has locked its row.
func (m *Message) Locked() bool { return m.state == Running && m.call.Locking.Load() }

// Fence names messages with their tokens.
func Fence(messages []*Message) statement.Fence {
	fence := statement.Fence{IDs: make([]int64, len(messages)), Tokens: make([]int64, len(messages))}
	for i, m := range messages {
		fence.IDs[i], fence.Tokens[i] = m.ID, m.Lease.Token
	}
	return fence
}

// NoteRows enters in the accounts of messages how a write has left their rows.
func NoteRows(messages []*Message, rows []statement.Standing) {
	if len(messages) == 0 {
		return
	}
	byID := statement.StandingByID(rows)
	for _, m := range messages {
		m.Account.Row = new(byID[m.ID])
	}
}

// ListIDs spells out some ids, for a log or an error.
func ListIDs(ids []int64) string {
	const named = 20
	slices.Sort(ids)
	list := fmt.Sprint(ids[:min(named, len(ids))])
	if len(ids) > named {
		list += fmt.Sprintf(" and %d more", len(ids)-named)
	}
	return list
}
