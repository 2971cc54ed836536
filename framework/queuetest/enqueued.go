package queuetest

import (
	"context"
	"slices"
	"testing"

	"github.com/qgen-go/qgen/framework"
)

// Queue is the part of a generated client for one queue, such as &client.Greet.
// That of client.WithTx(tx) also sees what tx has not yet committed.
type Queue[M, W any] interface {
	List(ctx context.Context, filter framework.Filter[W], page framework.Page) (framework.Listing[M], error)
}

// Entries returns all of a queue's messages that are in one of the states, by id.
// With no states it returns those that have not finished.
func Entries[M, W any](t testing.TB, queue Queue[M, W], states ...framework.State) []framework.Entry[M] {
	t.Helper()
	if len(states) == 0 {
		states = []framework.State{framework.Ready, framework.Running, framework.Delayed, framework.Blocked}
	}
	// A list by id passes each message once, even one that changes its state meanwhile.
	var all []framework.Entry[M]
	for page := (framework.Page{Limit: 1000}); ; {
		listing, err := queue.List(t.Context(), framework.Filter[W]{}, page)
		check(t, err)
		all = append(all, listing.Entries...)
		if page.Cursor = listing.Next; listing.Next == "" {
			break
		}
	}
	return slices.DeleteFunc(all, func(e framework.Entry[M]) bool { return !slices.Contains(states, e.State) })
}

// WantEnqueued marks the test as failed unless the messages of a queue that have
// not finished are exactly those given, in any order. With none it wants none.
//
// Messages are as a handler gets them, with defaults filled in. Times count as
// equal within a microsecond, JSON if it has the same value, and an empty slice
// equals nil.
func WantEnqueued[M, W any](t testing.TB, queue Queue[M, W], want ...M) {
	t.Helper()
	var got []M
	for _, entry := range Entries(t, queue) {
		if entry.Unfit != nil {
			t.Errorf("queuetest: message %d does not fit %T: %v", entry.ID, entry.Message, entry.Unfit)
		}
		got = append(got, entry.Message)
	}
	if diff := difference(want, got); diff != "" {
		t.Errorf("queuetest: want %d of %T enqueued, got %d; those that differ (-want +got):\n%s", len(want), *new(M), len(got), diff)
	}
}
