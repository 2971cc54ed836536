package pgtest

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Template is a database that is set up once, when it is first needed, and copied for each test.
// A package that uses one calls [Main], which drops it.
type Template struct {
	name func() (string, error)
}

// templateDrops has how to drop each template that has been made, by its URL.
var templateDrops sync.Map

// NewTemplate describes a template by how to set it up.
func NewTemplate(setUp func(context.Context, *pgxpool.Pool) error) Template {
	return Template{sync.OnceValues(func() (string, error) {
		database, drop, err := Create()
		if err != nil {
			return "", err
		}
		templateDrops.Store(database, drop)
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		pool, err := pgxpool.New(ctx, database)
		if err != nil {
			return "", err
		}
		defer pool.Close() // a database that has a session cannot be copied
		return pool.Config().ConnConfig.Database, setUp(ctx, pool)
	})}
}

// URL makes a copy, which is dropped when the test ends.
func (p Template) URL(t testing.TB) string {
	t.Helper()
	name, err := p.name()
	if err != nil {
		t.Fatalf("pgtest: set up a template: %v", err)
	}
	return createFor(t, "TEMPLATE "+name)
}

func dropTemplates() (err error) {
	for _, drop := range templateDrops.Range {
		err = errors.Join(err, drop.(func() error)())
	}
	return err
}
