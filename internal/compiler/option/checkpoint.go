package option

import (
	"errors"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Checkpoint names a composite type, which the checker looks up. Plan compares it with the steps.
const Checkpoint = "checkpoint"

var checkpoint = &Option{
	name: Checkpoint,
	used: func(q *model.Queue) bool { return q.Checkpoint() != nil },
	read: func(q *model.Queue, value string) error {
		if Reference(value) == nil {
			return errors.New("expected the name of a composite type, such as 'queue.import_state'")
		}
		return addStep(q, &model.Step{Name: Checkpoint, Kind: step.Checkpoint, Declared: Reference(value)})
	},
	conflicts: []conflict{
		{"batch", "a batch's handler has no single message to keep it for"},
		{transactional.name, "a rollback would undo the work that the checkpoint says is done"},
		{replace.name, "new content would go on from the checkpoint of the old"},
	},
	text: func(q *model.Queue) string { return wordIf(q.Checkpoint() != nil, "true") },
	// q_saves numbers those of one attempt, so that one which arrives late does not replace a newer one.
	columns: []storage.Column{{Name: "q_checkpoint", Type: "json"}, {Name: "q_saves", Type: "bigint"}},
	change:  change{added: "running workers keep no checkpoint until they are replaced", regrants: started},
	sql: Slots{
		"lease sets":  `, q_saves = NULL`,
		"lease reads": `, m.q_checkpoint`,
		"leased":      `, coalesce(m.q_checkpoint::text, '')::text AS q_checkpoint`,
	},
	glue: func(*model.Queue) []field { return []field{goValue("Checkpoint", true)} },
}
