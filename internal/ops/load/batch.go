package load

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// One statement takes up to so many messages, and ends once it has so many bytes.
const (
	chunkRows  = 5000
	chunkBytes = 4 << 20
)

// value is PostgreSQL's text for a column. One that is not given takes the default, or else NULL.
type value struct {
	Text  string
	Given bool
}

type message struct {
	Line   int
	Values []value // one for each of the queue's columns
}

func (m message) size() (bytes int) {
	for _, v := range m.Values {
		bytes += len(v.Text)
	}
	return bytes
}

// Batch is the checked messages of a file. All but its last chunk wait in a
// temporary file, so what is enqueued is what was counted, even from a pipe.
type Batch struct {
	queue *admin.Queue
	name  string
	count int

	last      []message
	lastBytes int
	spool     *os.File
	encoder   *gob.Encoder
	spooled   int // chunks
}

// Count is the number of messages.
func (b *Batch) Count() int { return b.count }

// Close frees the temporary file.
func (b *Batch) Close() {
	if b.spool != nil {
		_ = b.spool.Close()
		_ = os.Remove(b.spool.Name())
	}
}

func (b *Batch) add(m message) error {
	if len(b.last) == chunkRows || b.lastBytes >= chunkBytes {
		if err := b.spill(); err != nil {
			return fmt.Errorf("nothing was enqueued: keep the messages in a temporary file: %w; set TMPDIR to a folder with room for them", err)
		}
	}
	b.last, b.lastBytes = append(b.last, m), b.lastBytes+m.size()
	b.count++
	return nil
}

func (b *Batch) spill() (err error) {
	if b.spool == nil {
		if b.spool, err = os.CreateTemp("", "qgen-enqueue-"); err != nil {
			return err
		}
		// Where an open file can be removed, not even a killed process leaves it behind.
		_ = os.Remove(b.spool.Name())
		b.encoder = gob.NewEncoder(b.spool)
	}
	err = b.encoder.Encode(b.last)
	b.last, b.lastBytes = nil, 0
	b.spooled++
	return err
}

// chunks passes on the messages in order.
func (b *Batch) chunks(do func([]message) error) error {
	if b.spool != nil {
		decoder := gob.NewDecoder(bufio.NewReader(io.NewSectionReader(b.spool, 0, math.MaxInt64)))
		for range b.spooled {
			var chunk []message
			if err := decoder.Decode(&chunk); err != nil {
				return fmt.Errorf("read the temporary file: %w", err)
			}
			if err := do(chunk); err != nil {
				return err
			}
		}
	}
	return do(b.last)
}
