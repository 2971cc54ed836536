package engine

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// job is a message that this worker has leased.
type job[M any] struct {
	Message[M]
	shard   *shard[M]
	due     anchor.Stamp
	level   int // of priority, from 0
	key     int64
	group   int64
	leased  time.Time
	token   int64
	place   pgtype.TID // of its row; not Valid once that may have moved
	expires time.Time  // on this machine's clock, and no later than on the database's
	size    int        // in bytes
	index   int        // in the runner's held jobs

	suspect    bool // it holds the worker's one place for a suspect
	lost       bool // its token is gone, so there is nothing to renew
	cancelled  bool // by an operator
	claimed    bool
	claimTries int
	returned   bool            // its handler has
	stuck      bool            // its outcome could not be stored, which has been logged
	intended   *record.Outcome // that the database refused
	running    *call[M]        // set while its handler runs

	// These belong to the handler's goroutine until its call is in the mailbox.
	outcome record.Outcome
	inDoubt bool // a write of the outcome may have committed
}

// interrupt ends the context of the job's handler, and reports whether it had one to end.
func (j *job[M]) interrupt() bool {
	running := j.running != nil && j.running.ctx.Err() == nil
	if running {
		j.running.ctx.cancel()
	}
	return running
}

// locked reports whether the job's own transaction holds its row.
func (j *job[M]) locked() bool { return j.running != nil && j.running.locking.Load() }

// jobs is a set that is cheap to add to, remove from and range over.
type jobs[M any] struct {
	all  []*job[M]
	byID map[int64]*job[M] // the one leased last
}

// add adds a job. One with the same id is lost from then on: statements report
// by id, so its stale token must never again travel beside the new one.
func (s *jobs[M]) add(j *job[M]) {
	if earlier := s.byID[j.ID]; earlier != nil {
		earlier.lost = true
		earlier.interrupt()
	}
	j.index, s.byID[j.ID] = len(s.all), j
	s.all = append(s.all, j)
}

func (s *jobs[M]) remove(j *job[M]) {
	if s.byID[j.ID] == j {
		delete(s.byID, j.ID)
	}
	last := len(s.all) - 1
	moved := s.all[last]
	s.all[j.index], moved.index = moved, j.index
	s.all[last] = nil
	s.all = s.all[:last]
}

// busyByID says of each message that a statement missed whether to try it again.
func busyByID(lists ...[]statement.Miss) map[int64]bool {
	busy := map[int64]bool{}
	for _, misses := range lists {
		for _, miss := range misses {
			// An id comes twice if this worker has leased again a message that it lost.
			busy[miss.ID] = busy[miss.ID] || miss.Busy
		}
	}
	return busy
}
