package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Run is an attempt at a run, and the key of its steps.
type Run struct {
	*attempt
	key   string
	keyed bool
}

// At returns the run with a key.
func (r Run) At(key string) Run { return Run{r.attempt, key, true} }

// id tells the steps of a run apart.
type id struct{ name, key string }

func (i id) String() string {
	if i.key == "" {
		return i.name
	}
	return i.name + " at " + strconv.Quote(i.key)
}

// attempt is what the goroutines of one handler share.
type attempt struct {
	flow     *Flow
	message  *ledger.Message
	observer Observer
	calls    sync.WaitGroup
	stored   map[id]*step.Stored // by earlier attempts

	mu           sync.Mutex
	signals      inbox
	used         map[use]bool
	spawned      map[id]int
	order        int32
	steps, bytes int
	halted       error // why no call can go on
	over         bool
}

// use is a call that a handler can make only once. Children have two, the second of which is the join.
type use struct {
	id
	join bool
}

func (f *Flow) begin(m *ledger.Message) (*attempt, error) {
	a := &attempt{flow: f, message: m, used: map[use]bool{}}
	if m.Progress.Steps == "" {
		return a, nil
	}
	var rows []step.Stored
	if err := json.Unmarshal([]byte(m.Progress.Steps), &rows); err != nil {
		return nil, fail("its steps cannot be read: %w", err)
	}
	a.stored = make(map[id]*step.Stored, len(rows))
	for i := range rows {
		switch row := &rows[i]; {
		case row.State == step.Sent:
		case !slices.Contains(f.Names, row.Name):
			return nil, leaveForNewer(fmt.Errorf("the run has come to the step %q, which this code does not declare", row.Name))
		default:
			a.stored[id{row.Name, row.Key}], a.order = row, max(a.order, row.Order)
			a.steps, a.bytes = a.steps+1, a.bytes+len(row.Value)
		}
	}
	a.signals = newInbox(rows)
	a.bytes += a.signals.read
	return a, nil
}

var errReturned = errors.New("qgen: the run's handler has returned; wait for its goroutines before it does")

// call is one use of a step.
type call struct {
	*attempt
	id
	stored step.Stored // by an earlier attempt; it has no State if none did
}

// enter begins a call, which has to be left.
func (r Run) enter(ctx context.Context, name string, join bool) (*call, error) {
	c := &call{attempt: r.attempt, id: id{name, r.key}}
	if stored := r.stored[c.id]; stored != nil {
		c.stored = *stored
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return nil, errReturned
	}
	if r.halted == nil {
		r.halted = c.refusal(ctx, r.keyed, join)
	}
	if r.halted != nil {
		return nil, r.halted
	}
	if r.used[use{c.id, join}] = true; c.stored.State == "" && !join {
		r.steps, r.order = r.steps+1, r.order+1
		c.stored.Order = r.order
	}
	r.calls.Add(1)
	return c, nil
}

func (c *call) refusal(ctx context.Context, keyed, join bool) error {
	switch fresh := c.stored.State == "" && !join; {
	case keyed && (c.key == "" || len(c.key) > step.MostKeyBytes || !utf8.ValidString(c.key) || strings.ContainsRune(c.key, 0)):
		return fail("step %s: a key is from 1 to %d bytes of UTF-8 with no NUL", c.name, step.MostKeyBytes)
	case c.used[use{c.id, join}]:
		return fail("step %s is used twice in one run; give each use a key of its own with At", c.id)
	case fresh && c.steps >= step.MostSteps:
		return fail("step %s is past the limit of %d steps in a run; go on in a new run, or use children", c.id, step.MostSteps)
	case fresh && c.bytes > step.MostRunBytes:
		return fail("step %s cannot begin, as the run's results are past the limit of %d MiB; store them elsewhere, and return references", c.id, step.MostRunBytes>>20)
	case ctx.Err() != nil && !c.stored.State.Final():
		return fmt.Errorf("step %s: %w", c.id, ctx.Err())
	}
	return nil
}

func (c *call) leave() { c.calls.Done() }

// gravity ranks the reasons to end an attempt, as steps that run at once can each have one.
func gravity(err error) int {
	request, asked := errors.AsType[*outcome.Request](err)
	switch {
	case err == nil:
		return 0
	case asked && request.Kind == outcome.Suspend:
		return 1
	case asked && request.Kind == outcome.Doubt:
		return 4
	case asked && (request.Kind == outcome.Fail || request.Kind == outcome.Cancel):
		return 3
	}
	return 2
}

// halt ends the attempt: later calls return err, and it is the outcome.
func (a *attempt) halt(err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if gravity(err) > gravity(a.halted) {
		a.halted = err
	}
	return err
}

// Unfit ends the attempt for a stored value that its Go type cannot hold.
func (r Run) Unfit(name string, err error) error {
	err = fmt.Errorf("what the run has stored for %s does not fit its Go type: %w", id{name, r.key}, err)
	if errors.Is(err, codec.ErrNewer) {
		return r.halt(leaveForNewer(err))
	}
	return r.halt(fail("%w", err))
}

// end waits for the calls that are under way, and allows no more.
func (a *attempt) end() {
	a.mu.Lock()
	a.over = true
	a.mu.Unlock()
	a.calls.Wait()
}

// verdict is the outcome, given what the handler returned. That can add to the error of a step, but cannot undo it.
func (a *attempt) verdict(returned error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if halt := gravity(a.halted); halt == 1 || halt == 4 || gravity(returned) < halt {
		return a.halted
	}
	_, failed := errors.AsType[*StepError](returned)
	if _, asked := errors.AsType[*outcome.Request](returned); a.halted == nil && !asked && (failed || errors.Is(returned, ErrWaitOver)) {
		return fail("%w", returned) // another attempt would replay it
	}
	return returned
}

// row is a write to the call's step.
func (c *call) row(state step.State, value string) *statement.Step {
	return &statement.Step{Name: c.name, Key: c.key, Order: c.stored.Order, State: state, Value: value}
}

func (c *call) write(s *statement.Step) error {
	if err := c.flow.Store.Write(c.message, s); err != nil {
		return c.halt(fmt.Errorf("step %s cannot be stored: %w", c.id, err))
	}
	return c.written(s)
}

// written follows each write that has committed.
func (c *call) written(s *statement.Step) error {
	if !s.State.Final() {
		return nil
	}
	c.message.Progress.Stepped.Store(true)
	c.mu.Lock()
	c.bytes += len(s.Value)
	c.mu.Unlock()
	if c.flow.Crashes {
		return c.halt(&outcome.Request{Kind: outcome.Suspend, Err: fmt.Errorf("the test crashed the run after step %s", c.id)})
	}
	return nil
}
