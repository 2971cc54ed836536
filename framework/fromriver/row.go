package fromriver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/river/bridge"
)

// kind is what all the rows of one kind of job share.
type kind struct {
	name, queue string
	// A worker may give its id to a provider as the key that marks a repeat. River's
	// are unique across kinds, so each kind gets a range far above them, below 2^53.
	idBase int64
}

func kindOf(name string, s shape) kind {
	k := kind{name: name, queue: bridge.Queue(name)}
	if _, ok := s.extras[bridge.ID]; ok {
		k.idBase = int64(1+crc32.ChecksumIEEE([]byte(name))%8191) << 40
	}
	return k
}

// rowOf is the row that River would have given the worker.
func rowOf[M any](s shape, k kind, job *framework.Job[M]) (*rivertype.JobRow, error) {
	row := &rivertype.JobRow{
		ID: k.idBase + job.ID, Kind: k.name, Queue: k.queue, State: rivertype.JobStateRunning, Priority: max(job.Priority, 1),
		Attempt: job.Attempt, MaxAttempts: max(job.MaxAttempts, job.Attempt), AttemptedAt: new(time.Now()),
		CreatedAt: job.EnqueuedAt, ScheduledAt: job.DueAt, Tags: []string{},
	}
	// Retry policies count these.
	for attempt := 1; attempt < job.Attempt; attempt++ {
		row.Errors = append(row.Errors, rivertype.AttemptError{Attempt: attempt, Error: "see `qgen show`"})
	}
	message := reflect.ValueOf(&job.Message).Elem()
	metadata := json.RawMessage("{}")
	var err error
	row.EncodedArgs, err = s.encode(message)
	err = cmp.Or(err, extra(s, message, bridge.ID, &row.ID), extra(s, message, bridge.Tags, &row.Tags), extra(s, message, bridge.Metadata, &metadata))
	if row.Metadata = metadata; err != nil {
		return nil, fmt.Errorf("make River's job of the message: %w", err)
	}
	return row, nil
}

// extra reads one of the columns beside the arguments, if the message has it and it is not NULL.
func extra[V any](s shape, message reflect.Value, column string, into *V) error {
	field, ok := s.extras[column]
	if !ok || message.Field(field).IsZero() {
		return nil
	}
	text, err := json.Marshal(message.Field(field).Addr().Interface())
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
