package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var errNoQueues = errors.New("this database has no queues; check DATABASE_URL, or run `qgen migrate` in your project")

// databaseFlag adds --database-url. The function that it returns connects, and its caller closes the pool.
func databaseFlag(cmd *cobra.Command) func() (*pgxpool.Pool, error) {
	// The variable is not the flag's default, which the help would print.
	url := cmd.Flags().String("database-url", "", "the database's `URL` (default $DATABASE_URL)")
	return func() (*pgxpool.Pool, error) {
		return openDatabase(cmd.Context(), cmp.Or(*url, os.Getenv("DATABASE_URL")))
	}
}

// pickQueue finds a queue by "namespace.name" or, if only one namespace has it, by its name alone.
func pickQueue(queues []*admin.Queue, name string) (*admin.Queue, error) {
	if len(queues) == 0 {
		return nil, errNoQueues
	}
	var named []*admin.Queue
	var short, full []string
	for _, q := range queues {
		if name == fullName(q) || name == q.Table() {
			return q, nil
		}
		if name == q.Name {
			named = append(named, q)
		}
		short, full = append(short, shortName(queues, q)), append(full, fullName(q))
	}
	switch len(named) {
	case 0:
		return nil, fmt.Errorf("%q: %w%s", name, admin.ErrNoQueue,
			cmp.Or(diag.Suggest(name, short), diag.Suggest(name, full), diag.Expected(name, short)+"; a new one is there after `qgen migrate`"))
	case 1:
		return named[0], nil
	}
	return nil, fmt.Errorf("%d namespaces have a queue %q; name one in full, as in %s or %s", len(named), name, fullName(named[0]), fullName(named[1]))
}

func fullName(q *admin.Queue) string { return q.Namespace + "." + q.Name }

// shortName is the least that tells q from the other queues.
func shortName(queues []*admin.Queue, q *admin.Queue) string {
	if slices.ContainsFunc(queues, func(o *admin.Queue) bool { return o != q && (o.Name == q.Name || fullName(o) == q.Name) }) {
		return fullName(q)
	}
	return q.Name
}
