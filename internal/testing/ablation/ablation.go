// Package ablation lets tests and benchmarks switch a worker's mechanisms off, to show what each is worth.
package ablation

import "context"

// Off names the mechanisms to do without.
type Off struct{ Anchor, Waves, Repoll bool }

type key struct{}

// With returns a context for a worker's Run.
func With(ctx context.Context, off Off) context.Context { return context.WithValue(ctx, key{}, off) }

// From returns what With was given, or nothing.
func From(ctx context.Context) Off {
	off, _ := ctx.Value(key{}).(Off)
	return off
}
