package dispatch

import (
	"slices"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
)

// line is calls in order.
type line struct {
	calls    []*ledger.Call
	messages int
}

func (l *line) push(c *ledger.Call) { l.calls, l.messages = append(l.calls, c), l.messages+c.Len() }

func (l *line) pop() *ledger.Call {
	c := l.calls[0]
	l.calls[0], l.calls, l.messages = nil, l.calls[1:], l.messages-c.Len()
	return c
}

func (l *line) first() int {
	if len(l.calls) == 0 {
		return 0
	}
	return l.calls[0].Len()
}

func (l *line) giveBack(held *ledger.Ledger, unwanted func(*ledger.Message) bool) {
	l.messages = 0
	for _, c := range slices.Backward(l.calls) {
		held.GiveBack(c.Messages(), unwanted)
		l.messages += c.Len()
	}
	l.calls = slices.DeleteFunc(l.calls, func(c *ledger.Call) bool { return c.Len() == 0 })
}

// starter is the last stage. It starts each call when a slot and the pacer allow.
type starter struct {
	chain *Chain
	line  line
}

func (s *starter) Turn() {
	c := s.chain
	for len(s.line.calls) > 0 {
		call := s.line.calls[0]
		stale := !call.StartBy.IsZero() && c.Loop.Due(call.StartBy)
		if !stale && (c.Ledger.Calls(ledger.Running) >= c.atOnce() || !c.pacer.ready(call.Len())) {
			return
		}
		c.Ledger.GiveBack(s.line.pop().Messages(), func(m *ledger.Message) bool { return stale || !c.Ledger.Safe(m, c.Loop.Now()) })
		if call.Len() > 0 {
			c.pacer.use(call.Len())
			c.Start(call)
		}
	}
}

func (s *starter) giveBack(unwanted func(*ledger.Message) bool) {
	s.line.giveBack(s.chain.Ledger, unwanted)
}

func (s *starter) first() int { return s.line.first() }
