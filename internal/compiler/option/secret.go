package option

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var secret = &Option{
	name: "secret",
	read: readSecret,
	text: func(q *model.Queue) string { return storage.List(storage.Names(q.Secret)) },
	change: change{
		added:    "running workers and older releases of qgen can show secret values until they are replaced, and errors that are stored stay as they are",
		unset:    "the dashboard and the commands will show every column, also of the messages that are there now",
		regrants: func(c *Change, name string) bool { return c.Changed(name) },
	},
}

func readSecret(q *model.Queue, value string) error {
	names := identifiers(value, ',')
	if names == nil {
		return errors.New("expected the names of columns, such as 'card_token' or 'card_token, email'")
	}
	known := storage.Names(q.Columns)
	for i, name := range names {
		switch at := slices.Index(known, name); {
		case at < 0:
			return fmt.Errorf("unknown column %q%s", name, diag.Expected(name, known))
		case slices.Contains(names[:i], name):
			return fmt.Errorf("%s is listed twice; remove one", sqltext.Name(name))
		default:
			q.Secret = append(q.Secret, q.Columns[at])
		}
	}
	return nil
}
