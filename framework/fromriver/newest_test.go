//go:build newestriver

package fromriver_test

import (
	"context"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivershared/baseservice"
	"github.com/riverqueue/river/rivertype"
)

const steps = "outer inner plugin begin:plugin begin:hook work end:plugin end:hook"

func endHook(end func(context.Context, error) error) rivertype.Hook {
	return river.HookWorkEndFunc(func(ctx context.Context, _ *rivertype.JobRow, err error) error { return end(ctx, err) })
}

func (*hooked) Plugins() []rivertype.Plugin { return []rivertype.Plugin{nil, &plugin{}} }

type plugin struct {
	baseservice.BaseService
	river.PluginDefaults
}

func (p *plugin) Work(ctx context.Context, _ *rivertype.JobRow, next func(context.Context) error) error {
	if p.Logger != nil && !p.Time.Now().IsZero() {
		note(ctx, "plugin")
	}
	return next(ctx)
}

func (*plugin) WorkBegin(ctx context.Context, _ *rivertype.JobRow) error {
	note(ctx, "begin:plugin")
	return nil
}

func (*plugin) WorkEnd(ctx context.Context, _ *rivertype.JobRow, err error) error {
	note(ctx, "end:plugin")
	return err
}
