package main

import (
	"context"
	"time"

	"example.com/user/aliases/gen"
	"example.com/user/kit"
	"github.com/qgen-go/qgen/framework"
)

// This compiles only if every spelling has the Go type given here.
var _ = gen.Alias(struct {
	A1, A2             int16
	B1, B2, B3, B4, B5 int32
	C1, C2             int64
	D1, D2             float32
	E1, E2, E3         float64
	F1, F2, G1, G2, G3 string
	H1                 bool
	I1, I2, I3         time.Time
	J1, J2             time.Duration
	K1, K2, K3         []int32
	L1                 []string
	L2                 gen.Size
	L3                 []gen.Size
}{})

type handler struct{ kit.Inbox[gen.Alias] }

func (h handler) HandleAlias(_ context.Context, job *framework.Job[gen.Alias]) error {
	return h.Put(job)
}

func main() {
	ctx, pool := kit.Open()
	kit.Must(gen.Migrate(ctx, pool))
	client := gen.NewClient(pool)
	kit.Get(client.Alias.Enqueue(ctx, gen.AliasParams{K3: []int32{4}, L3: []gen.Size{gen.SizeS}}))
	_, err := client.Alias.Enqueue(ctx, gen.AliasParams{B5: new(int32(10))})
	kit.Print(err.Error())
	h := handler{kit.NewInbox[gen.Alias]()}
	defer kit.Run(kit.Get(gen.NewWorker(pool, gen.Handlers{Alias: h}, framework.Config{})))()
	kit.Print(h.Next())
}
