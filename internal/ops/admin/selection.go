package admin

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Selection is the messages that an action is for, as they stood at one time.
// It names each, or else leaves them to its filter's AsOf.
type Selection struct {
	Count int64
	Whole bool // false if counting was cut short

	action Action
	filter Filter // with AsOf, and only the states that the action allows
	// erases is set for a purge that is meant to leave nothing, although it cannot take a running message.
	erases bool
	named  bool
	// batches has for each its stage, its part, its length, and the steps from
	// id to id, all as varints. A message takes one to three bytes.
	batches []byte
}

// batch is messages of one part that were in one of a filter's stages.
type batch struct {
	stage, part int
	ids         []int64
}

// Dated reports whether a message's row tells if it was in one of some states at an earlier time.
// Nothing records when one began to run or to wait.
func Dated(states []State) bool {
	return !slices.ContainsFunc(states, func(s State) bool { return !s.finished() && s != Ready })
}

func newSelection(a Action, f Filter) (*Selection, error) {
	if err := checkStates(f.States); err != nil {
		return nil, err
	}
	asked := f.States
	if f.States = a.Takes(asked); len(f.States) == 0 {
		return nil, refuse("%s is for messages that are %s; name one or more of those states", a, plaintext.Either(a.Allowed()))
	}
	return &Selection{action: a, filter: f, erases: a == Purge && (slices.Contains(asked, Running) || len(f.States) == len(a.Allowed()))}, nil
}

// Names returns the messages that the selection names, as text for [Reselect], or none if its time says it all.
func (s *Selection) Names() string {
	if !s.named {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(s.batches)
}

// Reselect returns the selection that had a filter, with its AsOf, and some Names.
func Reselect(a Action, f Filter, names string) (*Selection, error) {
	s, err := newSelection(a, f)
	if err != nil {
		return nil, err
	}
	if s.batches, err = base64.RawURLEncoding.DecodeString(names); err != nil {
		return nil, errDamaged
	}
	s.named = names != ""
	return s, s.each(func(batch) error { return nil })
}

var errDamaged = refuse("the list of confirmed messages does not fit this queue; start the action again")

func (s *Selection) add(b batch) {
	s.Count += int64(len(b.ids))
	for _, n := range []int{b.stage, b.part, len(b.ids)} {
		s.batches = binary.AppendVarint(s.batches, int64(n))
	}
	var last int64
	for _, id := range b.ids {
		s.batches, last = binary.AppendVarint(s.batches, id-last), id
	}
}

// each passes on the batches that were added.
func (s *Selection) each(do func(batch) error) error {
	rest, damaged := s.batches, false
	next := func() int64 {
		n, size := binary.Varint(rest)
		rest, damaged = rest[max(size, 0):], damaged || size <= 0
		return n
	}
	for len(rest) > 0 {
		b, length, last := batch{stage: int(next()), part: int(next())}, next(), int64(0)
		for range min(length, chunk) {
			last += next()
			b.ids = append(b.ids, last)
		}
		if damaged || length > chunk || min(b.stage, b.part) < 0 || b.stage >= len(s.filter.stages()) {
			return errDamaged
		}
		if len(b.ids) > 0 {
			if err := do(b); err != nil {
				return err
			}
		}
	}
	return nil
}

// find adds the messages that match, up to most.
func (s *Selection) find(ctx context.Context, in *searcher, most int64) error {
	err := in.check(ctx, s.filter)
	if err == nil {
		err = in.batches(ctx, s.filter, func(b batch) error {
			if room := most - s.Count; int64(len(b.ids)) > room {
				s.add(batch{b.stage, b.part, b.ids[:room]})
				return errEnough
			}
			s.add(b)
			return nil
		})
	}
	s.Whole = err == nil
	if s.named = s.Whole || !Dated(s.filter.States); errors.Is(err, errEnough) {
		return nil
	}
	return err
}
