// Package queuetest tests handlers, and the code that enqueues for them.
//
// With no database, call a handler with a [Job] and look at the [OutcomeOf] what
// it returns. With a [Database], check what was enqueued with [WantEnqueued], run
// the real worker with [Drain], and make time pass with [Advance]:
//
//	pool := queuetest.Database(t, gen.Migrate)
//	client := gen.NewClient(pool)
//	signUp(ctx, client, "Ada")
//	queuetest.WantEnqueued(t, &client.Greet, gen.Greet{Name: "Ada", Greeting: "Hello"})
//
//	worker, err := gen.NewWorker(pool, handlers, framework.Config{})
//	queuetest.Advance(t, pool, time.Hour)
//	queuetest.Drain(t, worker)
//
// A call that takes a test fails it if something goes wrong, and so belongs on
// the test's own goroutine.
package queuetest
