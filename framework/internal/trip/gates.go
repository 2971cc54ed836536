package trip

import (
	"context"
	"slices"
)

// gates decide which trip gets a connection next. A trip holds a place in each gate of its lane.
type gates [lanes][]chan struct{}

func newGates(conns int) *gates {
	// The lanes that share connections queue for them in order. But no more trips get past a line
	// than there are connections, so a trip finds few of the other line ahead of it, however many wait.
	gate := func() chan struct{} { return make(chan struct{}, conns-reserved) }
	line, promptLine, shared := gate(), gate(), gate()
	return &gates{
		Ordinary: {line, shared},
		Prompt:   {promptLine, shared},
		Slow:     {make(chan struct{}, 1), line, shared},
	}
}

// enter waits for a trip's turn. Unless it fails, leave has to follow.
func (g *gates) enter(ctx context.Context, lane Lane) error {
	for i, gate := range g[lane] {
		select {
		case gate <- struct{}{}:
		case <-ctx.Done():
			release(g[lane][:i])
			return ctx.Err()
		}
	}
	return nil
}

func (g *gates) leave(lane Lane) { release(g[lane]) }

func release(held []chan struct{}) {
	for _, gate := range slices.Backward(held) {
		<-gate
	}
}
