package trip

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
)

func TestPromptTripsAndOrdinaryOnesTakeTurnsHoweverManyWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, entered := newGates(reserved+1), make(chan Lane, 10)
		arrive := func(lanes ...Lane) {
			for _, lane := range lanes {
				go func() {
					if g.enter(t.Context(), lane) == nil {
						entered <- lane
					}
				}()
				synctest.Wait()
			}
		}
		arrive(Ordinary, Ordinary, Ordinary, Prompt, Prompt, Prompt)
		var order []Lane
		for range 6 {
			lane := <-entered
			order = append(order, lane)
			g.leave(lane)
			synctest.Wait()
		}
		if want := []Lane{Ordinary, Prompt, Ordinary, Prompt, Ordinary, Prompt}; !slices.Equal(order, want) {
			t.Errorf("the lanes went in the order %v, want %v", order, want)
		}
	})
}

func TestATripThatGivesUpWaitingHoldsNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGates(reserved + 1)
		if err := g.enter(t.Context(), Prompt); err != nil {
			t.Fatal(err)
		}
		brief, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		if g.enter(brief, Slow) == nil {
			t.Fatal("two trips have the one shared connection")
		}
		g.leave(Prompt)
		if err := g.enter(t.Context(), Slow); err != nil {
			t.Fatal(err)
		}
	})
}
