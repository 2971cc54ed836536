package framework

import (
	"time"

	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// Schedule says when a message is enqueued, again and again.
type Schedule struct {
	// Name is unique within the queue. It is empty for the declared schedule.
	Name string
	// Cron is five fields, such as "0 9 * * mon"; six that begin with the second,
	// such as "*/10 * * * * *"; or a word such as "@daily".
	Cron string
	// TimeZone is a name such as "Europe/Paris". Empty is UTC.
	TimeZone string
	// Next is when it fires next. Listing fills it in, and setting ignores it.
	Next time.Time
	// Missed is [MissedOnce] unless it is set to [MissedNone] or [MissedEach].
	Missed Missed
}

// Missed is what a schedule does about the instants that it has missed. An instant
// is missed if no worker has fired it after a minute, or by the time of the next one.
type Missed int

const (
	// MissedOnce fires once, for the latest instant that has passed.
	MissedOnce Missed = 0
	// MissedNone fires no instant that was missed.
	MissedNone Missed = -1
)

// MissedEach fires each missed instant, oldest first. If there are more than upTo,
// it drops the oldest. Setting a schedule fails unless upTo is from 1 to 10,000.
func MissedEach(upTo int) Missed {
	if upTo < 1 {
		return MissedNone - 1 // which is no choice, and is refused
	}
	return Missed(upTo)
}

// String spells the choice as a declaration does: "once", "none" or "each up to 24".
func (m Missed) String() string { return cronspec.Missed(m).String() }
