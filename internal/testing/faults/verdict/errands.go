package verdict

import (
	"maps"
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
		n := e.N
		if e.Queue == history.Digest {
			n = e.N/2*10 + int64(e.Key) // its period, and its unique key
		}
		all[e.Queue][n] = append(all[e.Queue][n], e)
	}
	for n, e := range all[history.Brief] {
		j.checkEnding("brief", n, e)
		if alarms := e.ids(history.Alarmed); alarms != e.ids(history.Dead) {
			j.violate(FollowUps, "brief %d has %d alarms", n, alarms)
		}
	}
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
	for _, e := range all[history.Digest] {
		if ids := e.ids(history.Succeeded); ids > 1 {
			j.violate(Unique, "digest %d has %d messages in the period of second %d", e[0].Key, ids, e[0].N)
		}
	}
	j.checkBeats(all[history.Beat])
	j.Errands = len(all[history.Brief]) + len(all[history.Tally]) + len(all[history.Latest]) + len(all[history.Digest]) + len(all[history.Beat])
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

// checkBeats requires one message for each second from the first to the last that ran.
// It spares the last few, of which a worker can have run a later one before it stopped.
func (j *judge) checkBeats(beats map[int64]errand) {
	const spared = 5
	seconds := slices.Sorted(maps.Keys(beats))
	if len(seconds) == 0 {
		return
	}
	for second := seconds[0]; second <= seconds[len(seconds)-1]-spared; second++ {
		if ids := beats[second].ids(history.Succeeded); ids != 1 {
			j.violate(Schedules, "second %d has %d messages", second, ids)
		}
	}
}
