package roster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

// world is a roster, and the ids of the messages that wait in each key.
type world struct {
	*Roster
	lines   map[int64][]int64
	weights map[int64]int
	starts  map[int64]int
	last    int64
}

func newWorld(s Settings) *world {
	w := &world{lines: map[int64][]int64{}, weights: map[int64]int{}, starts: map[int64]int{}}
	s.Clock, s.Terms = new(float64), func(key int64) (int, int) {
		return max(w.weights[key], 1), map[bool]int{true: 1, false: math.MaxInt32}[s.Ordered]
	}
	w.Roster = New(s)
	return w
}

func at(id int64) anchor.Position { return anchor.Position{Due: anchor.Stamp(id), ID: id} }

func (w *world) add(key int64, n int) {
	for range n {
		w.last++
		w.lines[key] = append(w.lines[key], w.last)
	}
	w.Found(key, at(w.last-int64(n)+1))
}

// run is the statement.
func (w *world) run(d *Draw) (ids []int64) {
	for i, ask := range d.Asks {
		line := w.lines[ask.Key]
		from, _ := slices.BinarySearch(line, ask.From.ID)
		taken := line[from:min(len(line), from+min(ask.Count, d.Limit-len(ids)))]
		for _, id := range taken {
			d.Took(i, at(id), 0)
		}
		ids, w.starts[ask.Key] = append(ids, taken...), w.starts[ask.Key]+len(taken)
		if w.lines[ask.Key] = line[len(taken):]; from > 0 {
			w.lines[ask.Key] = slices.Delete(line, from, from+len(taken))
		}
	}
	return ids
}

func (w *world) draw(limit, closed, era int) []int64 {
	if _, ok := w.Next(); !ok {
		return nil
	}
	d := w.Begin(limit, closed)
	defer w.Finish(d, era)
	return w.run(d)
}

func TestStartsFollowWeightsWhateverTheDraws(t *testing.T) {
	for seed := range uint64(20) {
		random, w, total := rand.New(rand.NewPCG(seed, 0)), newWorld(Settings{Most: 100}), 0
		for key := range 2 + random.Int64N(8) {
			w.weights[key] = 1 + random.IntN(9)
			total += w.weights[key]
			w.add(key, 20_000)
		}
		most, started := []int{1, 7, 400}[seed%3], 0
		for started < 20_000 {
			started += len(w.draw(1+random.IntN(most), 0, 0))
		}
		for key, weight := range w.weights {
			if share := float64(w.starts[key]*total) / float64(started*weight); math.Abs(share-1) > 0.05 {
				t.Errorf("seed %d: the key of weight %d among %d got %.2f of its share", seed, weight, total, share)
			}
		}
	}
}

func TestAKeyThatWasAwayHasSavedNothingUp(t *testing.T) {
	w := newWorld(Settings{Most: 100})
	w.add(1, 2000)
	for range 1000 {
		w.draw(1, 0, 0)
	}
	w.add(2, 1000)
	for range 100 {
		w.draw(1, 0, 0)
	}
	if w.starts[2] < 49 || w.starts[2] > 51 {
		t.Errorf("the newcomer had %d of 100 starts", w.starts[2])
	}
}

func TestWhatIsFoundDuringADrawIsNotPassedOver(t *testing.T) {
	w := newWorld(Settings{Most: 100})
	w.last = 10
	w.add(1, 3)
	d := w.Begin(5, 0)
	w.run(d)
	w.lines[1] = []int64{4} // it commits late, and is found before the draw's reply comes
	w.Found(1, at(4))
	w.Finish(d, 0)
	if got := w.draw(5, 0, 0); !slices.Equal(got, []int64{4}) {
		t.Errorf("the next draw took %v", got)
	}
}

func TestEmptyKeysCostFewDraws(t *testing.T) {
	w := newWorld(Settings{Most: 10_000})
	for key := range int64(5000) {
		w.Found(key, at(0)) // other workers have taken their messages
	}
	w.add(5000, 1)
	for draws := 0; w.starts[5000] == 0; draws++ {
		if w.draw(1, 0, 0); draws > 20 {
			t.Fatal("one free slot takes a draw for each empty key")
		}
	}
}

func TestEveryKeyHasATurnWhenThereAreTooManyToKnow(t *testing.T) {
	const keys, most = 300, 40
	w := newWorld(Settings{Most: most})
	for key := range int64(keys) {
		w.add(key, 1000)
	}
	for census, draws := int64(keys), 0; draws < 4*keys; draws++ {
		if w.Lacks() && !w.Crowded() {
			if census == keys {
				_, _ = w.Seek()
				census = 0
			}
			for range 10 {
				w.Found(census, at(w.lines[census][0]))
				census++
			}
			if census == keys {
				w.Sought()
			}
		}
		w.draw(1, 0, 0)
	}
	for key := range int64(keys) {
		if n := w.starts[key]; n < 2 || n > 8 {
			t.Fatalf("key %d had %d of about 4 turns", key, n)
		}
	}
}

func TestAnOrderedLineMovesOnOnlyOnceItsProducersHaveEnded(t *testing.T) {
	w := newWorld(Settings{Most: 100, Limited: true, Ordered: true})
	w.last = 10
	w.add(1, 10)
	next := func(closed, era int) int64 {
		w.Wake(1)
		return w.draw(1, closed, era)[0]
	}
	next(0, 1)
	next(0, 2)
	w.lines[1] = slices.Insert(w.lines[1], 0, 5) // no scout has seen it
	if got := next(1, 2); got != 5 {
		t.Errorf("message %d overtook one that committed late", got)
	}
	next(2, 3)
	next(3, 4)
	if w.Wake(1); w.Begin(1, 4).Asks[0].From.ID < 13 {
		t.Error("draws still start from the head of the line")
	}
}
