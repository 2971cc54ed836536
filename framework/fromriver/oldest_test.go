//go:build !newestriver

package fromriver_test

import (
	"context"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// The River that go.mod requires has no plugins, and gives an end hook no job.

const steps = "outer inner begin:hook work end:hook"

func endHook(end func(context.Context, error) error) rivertype.Hook {
	return river.HookWorkEndFunc(end)
}
