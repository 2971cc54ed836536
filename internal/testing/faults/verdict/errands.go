package verdict

import (
	"slices"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
)

// errand is the events of one message of an errand, by time.
type errand []history.Event

// ids counts the different messages or follow-ups among its events of some kinds.
func (e errand) ids(kinds ...history.Kind) int {
	ids := map[int64]bool{}
	for _, event := range e {
		if slices.Contains(kinds, event.Kind) {
			ids[event.ID] = true
		}
	}
	return len(ids)
}

func (e errand) has(kind history.Kind) bool { return e.ids(kind) > 0 }

// highest is the largest Key among its events of a kind.
func (e errand) highest(kind history.Kind) (key int32) {
	for _, event := range e {
		if event.Kind == kind {
			key = max(key, event.Key)
		}
	}
	return key
}

func (j *judge) checkErrands() {
	all := map[history.Queue]map[int64]errand{history.Brief: {}, history.Tally: {}, history.Latest: {}, history.Digest: {}, history.Beat: {}}
	for _, e := range j.errands {
		name := e.N
		if e.Queue == history.Digest {
			name = e.ID
		}
		all[e.Queue][name] = append(all[e.Queue][name], e)
	}
	for _, messages := range all {
		j.Errands += len(messages)
	}
	j.checkBriefs(all[history.Brief])
	for n, e := range all[history.Tally] {
		j.checkEnding("tally", n, e)
		for i, event := range e {
			if saved := e[:i].highest(history.Saved); event.Kind == history.Started && event.Key < saved && !j.thawing(event) {
				j.violate(StepsStay, "tally %d began at lap %d after it had saved lap %d", n, event.Key, saved)
			}
		}
	}
	for n, e := range all[history.Latest] {
		if sent := e.highest(history.Acknowledged); e.highest(history.Succeeded) < sent {
			j.violate(NotLost, "version %d of latest %d never ran", sent, n)
		}
	}
	j.checkDigests(all[history.Digest])
	j.checkBeats(all[history.Beat])
}

// checkBriefs has the numbers of the declaration. Faults make some expire, but most have to succeed.
func (j *judge) checkBriefs(briefs map[int64]errand) {
	done := 0
	for n, e := range briefs {
		j.checkEnding("brief", n, e)
		if alarms := e.ids(history.Alarmed); alarms != e.ids(history.Dead) {
			j.violate(FollowUps, "brief %d has %d alarms", n, alarms)
		}
		if unwanted := n%53 == 0; unwanted && e.has(history.Started) {
			j.violate(NotMadeUp, "brief %d ran against its condition", n)
		} else if !unwanted && e.has(history.Cancelled) {
			j.violate(NotLost, "brief %d was cancelled, and meets its condition", n)
		}
		done += e.ids(history.Done)
	}
	if 2*done < len(briefs)-1 {
		j.violate(NotLost, "only %d of %d briefs are done", done, len(briefs))
	}
	var last [4]int64 // by key
	for _, e := range j.errands {
		if e.Queue != history.Brief || e.Kind != history.Started || !briefs[e.N].has(history.Acknowledged) || j.thawing(e) {
			continue
		}
		if e.N < last[e.N%4] {
			j.violate(Order, "brief %d began after brief %d", e.N, last[e.N%4])
		}
		last[e.N%4] = e.N
	}
}

// checkDigests requires that each call's message ran, is not of an earlier period, and is its key's only one in its own.
// A row's period comes from a later reading of the clock than its time, so one at a period's very end can be of the next.
func (j *judge) checkDigests(digests map[int64]errand) {
	const period, edge = 2000, 50 // ms
	seen := map[[2]int64]int64{}
	for id, e := range digests {
		i := slices.IndexFunc(e, func(event history.Event) bool { return event.Kind == history.Succeeded })
		if i < 0 {
			j.violate(NotLost, "digest %d never ran", id)
			continue
		}
		earliest, latest := e[i].N/period, (e[i].N+edge)/period
		if slices.ContainsFunc(e, func(call history.Event) bool { return call.N/period > latest }) {
			j.violate(NotLost, "digest %d held its key beyond its period", id)
		}
		if place := [2]int64{earliest, int64(e[i].Key)}; earliest == latest {
			if other, taken := seen[place]; taken {
				j.violate(Unique, "the digests %d and %d have one key in one period", id, other)
			}
			seen[place] = id
		}
	}
}

// checkEnding requires one follow-up, which tells the truth.
func (j *judge) checkEnding(queue string, n int64, e errand) {
	switch endings := e.ids(history.Done, history.Dead, history.Cancelled); {
	case e.has(history.Garbled):
		j.violate(FollowUps, "the follow-up of %s %d has the wrong content", queue, n)
	case endings != 1:
		j.violate(FollowUps, "%s %d has %d follow-ups", queue, n, endings)
	case e.has(history.Done) && !e.has(history.Succeeded):
		j.violate(NotLost, "%s %d is done, and never succeeded", queue, n)
	}
}

// checkBeats requires one message for each second in which faults were injected, but for a few at either end.
func (j *judge) checkBeats(beats map[int64]errand) {
	const spared = 10
	if len(j.Faults) == 0 {
		return
	}
	for second := j.Faults[0].Began.Unix() + spared; second <= j.Faults[len(j.Faults)-1].Began.Unix()-spared; second++ {
		if ids := beats[second].ids(history.Succeeded); ids != 1 {
			j.violate(Schedules, "second %d has %d messages", second, ids)
		}
	}
}
