//go:build newestriver

package fromriver_test

import (
	"context"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

func endHook(end func(context.Context, error) error) rivertype.Hook {
	return river.HookWorkEndFunc(func(ctx context.Context, _ *rivertype.JobRow, err error) error { return end(ctx, err) })
}
