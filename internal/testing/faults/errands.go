//go:build linux

package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/fixture/faults/gen"
)

// errandsSettled is true once each errand has ended, and its follow-ups have too.
const errandsSettled = `NOT EXISTS (SELECT FROM (
	SELECT q_state FROM queue.brief UNION ALL SELECT q_state FROM queue.tally UNION ALL SELECT q_state FROM queue.latest UNION ALL SELECT q_state FROM queue.digest
	UNION ALL SELECT q_state FROM queue.ending UNION ALL SELECT q_state FROM queue.alarm) AS m WHERE q_state = 'queued')`

// produceErrands sends one message of each errand in a tick. The schedule of beat needs no producer.
func (p *producers) produceErrands(ctx context.Context) {
	for n := int64(1); ctx.Err() == nil; n++ {
		time.Sleep(p.every)
		p.send(ctx, history.Event{Queue: history.Brief, N: n}, func(ctx context.Context) (framework.Receipt, error) {
			ctx = framework.WithMetadata(ctx, framework.Metadata{"n": strconv.FormatInt(n, 10)})
			return p.client.Brief.Enqueue(ctx, gen.BriefParams{Errand: int16(history.Brief), N: n, K: int32(n % 4), Token: "hush"})
		})
		p.send(ctx, history.Event{Queue: history.Tally, N: n}, func(ctx context.Context) (framework.Receipt, error) {
			return p.client.Tally.Enqueue(ctx, gen.TallyParams{Errand: int16(history.Tally), N: n})
		})
		for version := int32(1); version <= 2; version++ {
			acknowledged := p.send(ctx, history.Event{Queue: history.Latest, N: n, Key: version}, func(ctx context.Context) (framework.Receipt, error) {
				return p.client.Latest.Enqueue(ctx, gen.LatestParams{N: n, Version: version})
			})
			if !acknowledged {
				break // it could yet commit, after the next version
			}
			time.Sleep(time.Duration(n%30) * time.Millisecond)
		}
		p.send(ctx, history.Event{Queue: history.Digest, N: time.Now().UnixMilli(), Key: int32(n % 3)}, func(ctx context.Context) (framework.Receipt, error) {
			return p.client.Digest.Enqueue(ctx, gen.DigestParams{K: int32(n % 3)})
		})
	}
}

// send reports whether an enqueue was acknowledged.
func (p *producers) send(ctx context.Context, e history.Event, enqueue func(context.Context) (framework.Receipt, error)) bool {
	return attempt(ctx, func(ctx context.Context) error {
		receipt, err := enqueue(ctx)
		if e.ID = receipt.ID; err == nil {
			p.history.Record(history.Acknowledged, e)
		}
		return err
	}) == nil
}

// HandleBrief outlasts its time-out for one message in 17.
func (h *handler) HandleBrief(ctx context.Context, j *framework.Job[gen.Brief]) error {
	e := history.Event{Queue: history.Brief, N: j.Message.N, Process: h.process}
	if h.history.Record(history.Started, e); j.Message.N%17 == 0 {
		<-ctx.Done()
		return ctx.Err()
	}
	h.history.Record(history.Succeeded, e)
	return nil
}

// HandleTally saves three laps, and fails once on the way for one message in 5.
func (h *handler) HandleTally(ctx context.Context, run *gen.TallyRun, j *framework.Job[gen.Tally]) (gen.Sum, error) {
	progress, err := run.Checkpoint()
	if err != nil {
		return gen.Sum{}, err
	}
	e := history.Event{Queue: history.Tally, N: j.Message.N, Key: progress.Laps, Process: h.process}
	for h.history.Record(history.Started, e); e.Key < 3; {
		time.Sleep(time.Duration(e.N%20) * time.Millisecond)
		e.Key++
		if err := run.Save(ctx, gen.Progress{Laps: e.Key}); err != nil {
			return gen.Sum{}, err
		}
		if h.history.Record(history.Saved, e); e.N%5 == 0 && j.Attempt == 1 {
			return gen.Sum{}, errors.New("out of breath")
		}
	}
	h.history.Record(history.Succeeded, e)
	return gen.Sum{Total: 3 * e.N}, nil
}

func (h *handler) HandleLatest(_ context.Context, j *framework.Job[gen.Latest]) error {
	time.Sleep(15 * time.Millisecond) // so some are replaced while they run
	h.history.Record(history.Succeeded, history.Event{Queue: history.Latest, N: j.Message.N, Key: j.Message.Version})
	return nil
}

func (h *handler) HandleDigest(_ context.Context, j *framework.Job[gen.Digest]) error {
	h.history.Record(history.Succeeded, history.Event{Queue: history.Digest, N: j.EnqueuedAt.UnixMilli(), Key: j.Message.K, ID: j.ID})
	return nil
}

func (h *handler) HandleBeat(_ context.Context, j *framework.Job[gen.Beat]) error {
	h.history.Record(history.Succeeded, history.Event{Queue: history.Beat, N: j.ScheduledAt.Unix(), ID: j.ID})
	return nil
}

func (h *handler) HandleEnding(ctx context.Context, j *framework.Job[gen.Ending]) error {
	m := j.Message
	e := history.Event{Queue: history.Queue(m.Errand), N: m.N, ID: j.ID}
	intact := framework.MetadataFrom(ctx)["n"] == strconv.FormatInt(m.N, 10)
	if e.Queue == history.Tally {
		intact = m.Total != nil && *m.Total == 3*m.N
	}
	kind, known := map[string]history.Kind{"done": history.Done, "dead": history.Dead, "cancelled": history.Cancelled}[m.FinalState]
	if !known || !intact {
		kind = history.Garbled
	}
	h.history.Record(kind, e)
	return nil
}

func (h *handler) HandleAlarm(_ context.Context, j *framework.Job[gen.Alarm]) error {
	h.history.Record(history.Alarmed, history.Event{Queue: history.Brief, N: j.Message.N, ID: j.ID})
	return nil
}
