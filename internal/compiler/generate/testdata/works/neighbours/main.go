package main

import (
	"context"

	"example.com/user/kit"
	a "example.com/user/neighbours/a/gen"
	b "example.com/user/neighbours/b/gen"
	"github.com/qgen-go/qgen/framework"
)

type handler[M any] struct{ kit.Inbox[M] }

func (h handler[M]) HandleJob(_ context.Context, job *framework.Job[M]) error { return h.Put(job) }

func main() {
	ctx, pool := kit.Open()
	kit.Must(a.Migrate(ctx, pool))
	kit.Must(b.Migrate(ctx, pool))
	listener := kit.Get(pool.Acquire(ctx)).Hijack()
	kit.Get(listener.Exec(ctx, "LISTEN qgen_other"))

	ha, hb := handler[a.Job]{kit.NewInbox[a.Job]()}, handler[b.Job]{kit.NewInbox[b.Job]()}
	defer kit.Run(kit.Get(a.NewWorker(pool, a.Handlers{Job: ha}, framework.Config{})))()
	defer kit.Run(kit.Get(b.NewWorker(pool, b.Handlers{Job: hb}, framework.Config{})))()
	kit.Get(a.NewClient(pool).Job.Enqueue(ctx, a.JobParams{N: 1}))
	kit.Get(pool.Exec(ctx, "NOTIFY qgen_other, 'nothing from a'"))
	kit.Get(b.NewClient(pool).Job.Enqueue(ctx, b.JobParams{Word: "w"}))
	kit.Print(ha.Next())
	kit.Print(hb.Next())
	kit.Print(kit.Get(listener.WaitForNotification(ctx)).Payload)
	kit.Print(kit.Get(listener.WaitForNotification(ctx)).Payload)
}
