package main

import (
	"context"

	"example.com/user/kit"
	"example.com/user/names/gen"
	"github.com/qgen-go/qgen/framework"
)

type handler struct{ kit.Inbox[gen.PushAndroid] }

func (h handler) HandlePushAndroid(ctx context.Context, job *framework.Job[gen.PushAndroid]) error {
	return h.Put(job)
}

func main() {
	ctx, pool := kit.Open()
	kit.Must(gen.Migrate(ctx, pool))
	client := gen.NewClient(pool)
	kit.Get(client.PushAndroid.Enqueue(ctx, gen.PushAndroidParams{ID: 1, Type: new("t"), Range: []int32{1, 2}}))
	kit.Get(client.PushAndroid.EnqueueMany(ctx, []gen.PushAndroidParams{
		{ID: 2, Limit: new(int32(8)), MixedCase: new(gen.OddTypeEmpty), Größe: new("g"), X2fa: new(true), AB: new("ab"), M: new("m"), Line1: new("l")},
	}))
	h := handler{kit.NewInbox[gen.PushAndroid]()}
	defer kit.Run(kit.Get(gen.NewWorker(pool, gen.Handlers{PushAndroid: h}, kit.Serial(gen.PushAndroidQueue))))()
	kit.Print(h.Next())
	kit.Print(h.Next())
}
