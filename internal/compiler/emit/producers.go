package emit

import (
	"github.com/qgen-go/qgen/internal/compiler/emit/producer"
)

// producers adds the clients in other languages. Statements has each queue's file of them.
func (e *emitter) producers(in Input, view *schemaView, statements []string) error {
	given := producer.Input{Marker: Marker, Schema: in.Schema}
	for i, q := range view.Queues {
		source := producer.Source{Queue: q.Queue, SQL: string(e.files[statements[i]]), Awaits: q.Awaits()}
		for _, c := range q.Columns {
			source.Parameters = append(source.Parameters, c.slug)
		}
		given.Queues = append(given.Queues, source)
	}
	for _, p := range in.Project.Producers {
		var err error
		if e.files[p.File], err = producer.Write(p.Language, given); err != nil {
			return err
		}
	}
	return nil
}
