package main

import (
	"context"
	"time"

	"example.com/user/kit"
	v1 "example.com/user/rolling/v1/gen"
	v2 "example.com/user/rolling/v2/gen"
	v3 "example.com/user/rolling/v3/gen"
	"github.com/qgen-go/qgen/framework"
)

type handler[M any] struct{ kit.Inbox[M] }

func (h handler[M]) HandleMail(_ context.Context, job *framework.Job[M]) error { return h.Put(job) }

func main() {
	ctx, pool := kit.Open()
	config := kit.Serial("mail")
	h1, h2, h3 := handler[v1.Mail]{kit.NewInbox[v1.Mail]()}, handler[v2.Mail]{kit.NewInbox[v2.Mail]()}, handler[v3.Mail]{kit.NewInbox[v3.Mail]()}
	old, next := v1.NewClient(pool), v2.NewClient(pool)

	kit.Print("version 1 works while version 2 migrates")
	kit.Must(v1.Migrate(ctx, pool))
	defer kit.Run(kit.Get(v1.NewWorker(pool, v1.Handlers{Mail: h1}, config)))()
	kit.Get(old.Mail.Enqueue(ctx, v1.MailParams{N: 1}))
	kit.Print(h1.Next())
	worker2 := kit.Get(v2.NewWorker(pool, v2.Handlers{Mail: h2}, config))
	kit.Print(worker2.Run(ctx).Error())
	kit.Must(v2.Migrate(ctx, pool))

	kit.Print("what version 1 cannot read waits, and costs no attempt")
	kit.Get(next.SMS.Enqueue(ctx, v2.SMSParams{N: 1}))
	kit.Get(next.Mail.EnqueueMany(ctx, []v2.MailParams{{N: 2, Tone: new(v2.ToneLoud)}, {N: 3, Note: new("hi")}}))
	kit.Print(h1.Next())
	kit.Until(pool, "SELECT q_errors IS NOT NULL FROM queue.mail WHERE n = 2")
	stop2 := kit.Run(worker2)
	kit.Print(h2.Next())

	kit.Print("both take messages from both")
	for n := range int32(100) {
		kit.Get(old.Mail.Enqueue(ctx, v1.MailParams{N: 100 + n}))
		kit.Get(next.Mail.Enqueue(ctx, v2.MailParams{N: 200 + n}))
	}
	seen := map[int32]bool{}
	for range 200 {
		select {
		case job := <-h1.Inbox:
			seen[job.Message.N] = true
		case job := <-h2.Inbox:
			seen[job.Message.N] = true
		case <-time.After(time.Minute):
		}
	}
	kit.Print(len(seen))

	kit.Print("a rollback needs no migration")
	stop2()
	kit.Must(v1.Migrate(ctx, pool))
	kit.Get(old.Mail.Enqueue(ctx, v1.MailParams{N: 4}))
	kit.Print(h1.Next())

	kit.Print("a rename keeps the data, and stops the old workers")
	kit.Get(next.Mail.Enqueue(ctx, v2.MailParams{N: 5, Note: new("kept")}, framework.Delay(time.Hour)))
	kit.Must(v3.Migrate(ctx, pool))
	kit.Get(pool.Exec(ctx, "UPDATE queue.mail SET q_due_at = now() WHERE n = 5"))
	kit.UntilLogged("stopped leasing")
	kit.Print(worker2.Run(ctx).Error())
	defer kit.Run(kit.Get(v3.NewWorker(pool, v3.Handlers{Mail: h3}, config)))()
	kit.Print(h3.Next())
}
