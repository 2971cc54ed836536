package enqueue

import (
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// Options are those of one call.
type Options struct {
	Delay       time.Duration
	At          time.Time
	Priority    *int
	Group       *int64
	ScheduledAt time.Time
	Trace       string
	Metadata    string // JSON
	// Each changes them for one message of the call. It is nil if all have the same.
	Each func(o *Options, index int)
}

// of returns the options of one message.
func (o Options) of(index int) Options {
	if each := o.Each; each != nil {
		o.Each = nil
		each(&o, index)
	}
	return o
}

// plain reports whether they change nothing.
func (o Options) plain() bool {
	return o.Delay <= 0 && o.At.IsZero() && o.Priority == nil && o.Group == nil && o.Trace == "" && o.Metadata == ""
}

// shared returns the arguments of a statement of many messages, before it has any.
func (q *Queue) shared(o Options) (statement.Enqueue, error) {
	switch {
	case o.Each == nil:
		return q.arguments(o)
	case !q.Statements.TakesEach:
		return statement.Enqueue{}, errors.New("options for each message need newer generated code; run `qgen generate`")
	}
	return q.arguments(Options{Trace: o.Trace, Metadata: o.Metadata})
}

func (q *Queue) arguments(options Options) (args statement.Enqueue, err error) {
	if err := q.checkOptions(options); err != nil {
		return args, err
	}
	if args.Priority = 1; options.Priority != nil {
		args.Priority = int16(*options.Priority)
	}
	if options.Group != nil {
		args.Group = *options.Group
	}
	if !options.ScheduledAt.IsZero() {
		if args.ScheduledAt, err = codec.Format(pgtype.TimestamptzOID, options.ScheduledAt); err != nil {
			return args, err
		}
	}
	args.Delay, args.Trace, args.Metadata = max(options.Delay, 0), options.Trace, options.Metadata
	wait := args.Delay
	if !options.At.IsZero() {
		wait = max(wait, time.Until(options.At))
		if args.NotBefore, err = codec.Format(pgtype.TimestamptzOID, options.At); err != nil {
			return args, err
		}
	}
	if q.ExpireAfter > 0 && wait >= q.ExpireAfter {
		return args, fmt.Errorf("a message delayed by %s would never run, as the queue's expire_after is %s; shorten the delay or raise the option",
			wait.Round(time.Millisecond), q.ExpireAfter)
	}
	return args, nil
}

// checkOptions refuses the options that the queue's declaration does not allow.
func (q *Queue) checkOptions(o Options) error {
	switch {
	case o.Each != nil:
		return errors.New("the options that Each gives cannot include another Each")
	case o.Priority != nil && (*o.Priority < 1 || *o.Priority > max(q.Priorities, 1)):
		return fmt.Errorf("there is no priority %d, as the queue declares priorities = %d", *o.Priority, max(q.Priorities, 1))
	case o.Group != nil && !q.Groups:
		return fmt.Errorf("a message cannot join group %d, as the queue does not declare groups = true", *o.Group)
	case o.Group != nil && *o.Group < 1:
		return fmt.Errorf("%d is not a group; OpenGroup gives one", *o.Group)
	}
	return nil
}
