package enqueue

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/qgen-go/qgen/framework/internal/metadata"
)

// Hook is a client's hook, for one queue.
type Hook func(ctx context.Context, count int, next func(ctx context.Context, trace string) error) error

// Hooked calls add once, with what the hook and the context give the messages. Its result stands
// whatever the hook returns afterwards, or a caller could take a message that was added for one that was not.
func (q *Queue) Hooked(ctx context.Context, count int, options Options, add func(context.Context, Options) error) error {
	if q.Hook == nil {
		return q.withMetadata(ctx, options, add)
	}
	var called bool
	var result error
	refusal := q.Hook(ctx, count, func(ctx context.Context, trace string) error {
		const longest = 1000
		if called {
			return result
		}
		options := options // a copy, so that a call with no hook keeps its own off the heap
		if called = true; len(trace) <= longest && utf8.ValidString(trace) && !strings.ContainsRune(trace, 0) {
			options.Trace = trace
		}
		result = q.withMetadata(ctx, options, add)
		return result
	})
	if !called {
		return cmp.Or(refusal, errors.New("the client's hook did not call next"))
	}
	return result
}

func (q *Queue) withMetadata(ctx context.Context, options Options, add func(context.Context, Options) error) (err error) {
	if q.Metadata {
		if options.Metadata, err = metadata.Encode(metadata.From(ctx)); err != nil {
			return err
		}
	}
	return add(ctx, options)
}
