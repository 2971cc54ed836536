package glue

// Code from the first release's generator calls what is in this file. Newer code
// calls a [Client], as these types make a project of many queues slow to compile.

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework"
)

// Producer enqueues messages with parameters P.
type Producer[P any] struct {
	Sender
	client Client
	encode func(*Row, *P)
}

// NewProducer returns the producer for a sender's queue with the given index.
func NewProducer[M, P any](s Sender, index int, q *Queue[M, P]) Producer[P] {
	return Producer[P]{s, NewClient(s, index, q), q.Encode}
}

// Enqueue is [Client.Enqueue].
func (p *Producer[P]) Enqueue(ctx context.Context, params P, options []framework.EnqueueOption) (framework.Receipt, error) {
	return p.client.Enqueue(ctx, One(p.encode, params), options)
}

// EnqueueMany is [Client.EnqueueMany].
func (p *Producer[P]) EnqueueMany(ctx context.Context, many []P, options []framework.EnqueueOption) ([]framework.Receipt, error) {
	return p.client.EnqueueMany(ctx, Many(p.encode, many), options)
}

// SetRate is [Rates.Set].
func (p *Producer[P]) SetRate(ctx context.Context, count int, per time.Duration) error {
	return p.client.Rates().Set(ctx, count, per)
}

// ResetRate is [Rates.Reset].
func (p *Producer[P]) ResetRate(ctx context.Context) error {
	return p.client.Rates().Reset(ctx)
}

// SetKeyRate is [Rates.SetKey].
func (p *Producer[P]) SetKeyRate(ctx context.Context, key *Row, count int, per time.Duration) error {
	return p.client.Rates().SetKey(ctx, key, count, per)
}

// ResetKeyRate is [Rates.ResetKey].
func (p *Producer[P]) ResetKeyRate(ctx context.Context, key *Row) error {
	return p.client.Rates().ResetKey(ctx, key)
}

// Completion is [Groups.Completion].
func (p *Producer[P]) Completion(params P) framework.Completion {
	return p.client.Groups().Completion(One(p.encode, params))
}

// OpenGroup is [Groups.Open].
func (p *Producer[P]) OpenGroup(ctx context.Context) (int64, error) {
	return p.client.Groups().Open(ctx)
}

// SealGroup is [Groups.Seal].
func (p *Producer[P]) SealGroup(ctx context.Context, group int64, then framework.Completion) error {
	return p.client.Groups().Seal(ctx, group, then)
}

// GroupFailures is [Groups.Failures].
func (p *Producer[P]) GroupFailures(ctx context.Context, group int64) (int64, error) {
	return p.client.Groups().Failures(ctx, group)
}

// SetSchedule is [Schedules.Set].
func (p *Producer[P]) SetSchedule(ctx context.Context, s framework.Schedule, params P) error {
	return p.client.Schedules().Set(ctx, s, One(p.encode, params))
}

// RemoveSchedule is [Schedules.Remove].
func (p *Producer[P]) RemoveSchedule(ctx context.Context, name string) (bool, error) {
	return p.client.Schedules().Remove(ctx, name)
}

// Schedules is [Schedules.List].
func (p *Producer[P]) Schedules(ctx context.Context) ([]framework.Schedule, error) {
	return p.client.Schedules().List(ctx)
}

// Await is [AwaitResult].
func Await[P, R any](ctx context.Context, p *Producer[P], result *Result[R], id int64) (R, error) {
	return AwaitResult(ctx, &p.client, result, id)
}

// Admin reads and mends a queue with messages M, parameters P and filters on W.
type Admin[M, P, W any] struct {
	client *Client
	decode func(*Texts) M
	where  func(*Row, *W)
}

// NewAdmin returns the Admin that works through a producer's database.
func NewAdmin[M, P, W any](p *Producer[P], q *Queue[M, P], where func(*Row, *W)) Admin[M, P, W] {
	return Admin[M, P, W]{&p.client, q.Decode, where}
}

// Get is [Client.Get].
func (a Admin[M, P, W]) Get(ctx context.Context, id int64) (framework.Entry[M], error) {
	return Get(ctx, a.client, a.decode, id)
}

// List is [Client.List].
func (a Admin[M, P, W]) List(ctx context.Context, filter framework.Filter[W], page framework.Page) (framework.Listing[M], error) {
	return List(ctx, a.client, a.decode, Filter(a.where, filter), page)
}

// Retry is [Client.Retry].
func (a Admin[M, P, W]) Retry(ctx context.Context, id int64) error {
	return a.client.Retry(ctx, id)
}

// Cancel is [Client.Cancel].
func (a Admin[M, P, W]) Cancel(ctx context.Context, id int64) error {
	return a.client.Cancel(ctx, id)
}

// MarkDone is [Client.MarkDone].
func (a Admin[M, P, W]) MarkDone(ctx context.Context, id int64) error {
	return a.client.MarkDone(ctx, id)
}

// Purge is [Client.Purge].
func (a Admin[M, P, W]) Purge(ctx context.Context, id int64) error {
	return a.client.Purge(ctx, id)
}

// RetryAll is [Client.RetryAll].
func (a Admin[M, P, W]) RetryAll(ctx context.Context, filter framework.Filter[W]) (framework.Changes, error) {
	return a.client.RetryAll(ctx, Filter(a.where, filter))
}

// CancelAll is [Client.CancelAll].
func (a Admin[M, P, W]) CancelAll(ctx context.Context, filter framework.Filter[W]) (framework.Changes, error) {
	return a.client.CancelAll(ctx, Filter(a.where, filter))
}

// PurgeAll is [Client.PurgeAll].
func (a Admin[M, P, W]) PurgeAll(ctx context.Context, filter framework.Filter[W]) (framework.Changes, error) {
	return a.client.PurgeAll(ctx, Filter(a.where, filter))
}

// SetPaused is [Client.SetPaused].
func (a Admin[M, P, W]) SetPaused(ctx context.Context, paused bool) error {
	return a.client.SetPaused(ctx, paused)
}

// Stats is [Client.Stats].
func (a Admin[M, P, W]) Stats(ctx context.Context) (framework.Stats, error) {
	return a.client.Stats(ctx)
}
