//go:build !newestriver

package fromriver_test

import (
	"context"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

func endHook(end func(context.Context, error) error) rivertype.Hook {
	return river.HookWorkEndFunc(end)
}
