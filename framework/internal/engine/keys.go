package engine

import (
	"math"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// keySettings makes the part that follows what is set for single keys, or gives nil.
func (b *builder) keySettings() *control.Keys {
	o := &b.queue.Options
	if !o.KeySettings {
		return nil
	}
	// Where keys admit their messages, few of a paused one's are ever leased. Otherwise all are, and its resumption calls them back.
	putOff := outcome.Outcome{State: outcome.Queued, Delay: time.Second, Refund: true}
	if o.PerKey == 0 && !o.Fair {
		putOff.Delay, putOff.Deferral = time.Minute, true
	}
	keys := control.NewKeys(control.KeySettings{
		Loop: b.loop, Read: b.Store.KeyChanges, Poll: b.PollInterval, PerKey: o.PerKey, Parks: o.parks(), Ordered: o.Ordered, WhilePaused: putOff,
	})
	b.probes = append(b.probes, func(int) []trip.Step {
		return []trip.Step{trip.Call(b.Store.KeyChanges, math.MaxInt64, new([]gen.KeyChangesRow))}
	})
	return keys
}

// byKeys has the parts that lease wait for the settings of keys, and adds those of the option fair.
func (b *builder) byKeys(chain *dispatch.Chain, leasing ...loop.Part) (_ loop.Part, fair *fetch.Fair) {
	o, keys := &b.queue.Options, b.keys
	if keys == nil {
		return loop.Parts(leasing), nil
	}
	if keys.Paused = chain.DropKey; o.Fair {
		messages, _ := b.holds(o.Concurrency)
		s := fetch.FairSettings{
			Levels: max(o.Priorities, 1), Slots: messages, Limited: o.PerKey > 0, Ordered: o.Ordered, Terms: keys.Terms, Poll: b.rest(b.PollInterval), Off: b.Off,
		}
		for _, shard := range b.queue.Shards {
			store := fetch.FairStore{Lines: b.Store.Lines(shard), Draw: shard.draw, Admit: shard.Admit}
			if s.Limited {
				store.Gate, store.OddGate = b.Store.Gate(shard), b.Store.OddGate
			}
			s.Stores = append(s.Stores, store)
		}
		fair = fetch.AddFair(b.fetcher, s)
		keys.Widened, leasing = fair.Wake, append(leasing, fair)
		b.probes = append([]func(int) []trip.Step{func(i int) []trip.Step {
			return []trip.Step{trip.Call(s.Stores[i].Draw, statement.Draw{}, new([]fetch.Row))}
		}}, b.probes...)
	}
	return loop.Parts{keys, loop.While(keys.Current, leasing...)}, fair
}
