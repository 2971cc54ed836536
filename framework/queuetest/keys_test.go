package queuetest_test

import (
	"errors"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestDrainLeavesPausedAndBlockedKeysAndWaitsForNoLimit(t *testing.T) {
	r := newRig(t)
	r.must(r.pool.Exec(r.ctx, `INSERT INTO queue.turns_ordered SELECT n % 3, n FROM generate_series(1, 9) n; INSERT INTO queue.serial VALUES ('a', 1), ('a', 2);
		INSERT INTO queue.prompt SELECT 'm', 100, 0 FROM generate_series(1, 100)`))
	key, serial := gen.TurnsOrderedKey{Tenant: 1}, gen.SerialKey{Account: "a"}
	r.must(nil, errors.Join(r.TurnsOrdered.PauseKey(r.ctx, key), r.Serial.PauseKey(r.ctx, serial)))
	worker := r.worker(func(c call) error {
		if c.n == 3 {
			return framework.Fail(errors.New("it blocks its key"))
		}
		return nil
	}, gen.TurnsOrderedQueue, gen.SerialQueue, gen.PromptQueue)
	r.drain(worker, queuetest.Tally{Done: 103, Failed: 1})
	r.must(nil, errors.Join(r.TurnsOrdered.ResumeKey(r.ctx, key), r.Serial.ResumeKey(r.ctx, serial)))
	r.drain(worker, queuetest.Tally{Done: 5})
}
