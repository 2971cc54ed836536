package main

import (
	"context"
	"os"
	"time"

	"example.com/user/kit"
	"example.com/user/shop/jobs/internal/queues"
	"example.com/user/shop/jobs/internal/queues/db"
	"github.com/qgen-go/qgen/framework"
)

type handler struct{ kit.Inbox[queues.Send] }

func (h handler) HandleSend(_ context.Context, job *framework.Job[queues.Send]) error {
	return h.Put(job)
}

func main() {
	ctx, pool := kit.Open()
	kit.Get(pool.Exec(ctx, string(kit.Get(os.ReadFile("../db/1_customers.sql")))))
	kit.Get(pool.Exec(ctx, "INSERT INTO customers (email, plan, credit) VALUES ('a@example.com', 'paid', 1.5)"))
	kit.Must(queues.Migrate(ctx, pool))
	kit.Print(kit.Get(db.New(pool).Expand(ctx, time.Now())))
	newest := kit.Get(db.New(pool).Newest(ctx))
	kit.Print([]string{newest.Joined.UTC().String(), *newest.Credit})

	h := handler{kit.NewInbox[queues.Send]()}
	defer kit.Run(kit.Get(queues.NewWorker(pool, queues.Handlers{Send: h}, framework.Config{})))()
	kit.Print(h.Next())
}
