package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// locate finds the message that made a chunk fail, by trying halves of it and
// rolling each back. It returns cause if no message is at fault by itself.
func (b *Batch) locate(ctx context.Context, db txn.DB, statement insert, chunk []message, cause error) error {
	if sqlstate.BadValue(cause) == nil {
		return cause
	}
	try := func(part []message) *pgconn.PgError {
		return sqlstate.BadValue(txn.Trial(ctx, db, func(db gen.DBTX) error {
			_, err := statement.run(ctx, db, part)
			return err
		}))
	}
	for len(chunk) > 1 {
		if half := len(chunk) / 2; try(chunk[:half]) != nil {
			chunk = chunk[:half]
		} else {
			chunk = chunk[half:]
		}
	}
	refusal := try(chunk)
	if refusal == nil {
		return cause
	}
	return &Problems{File: b.name, List: []Problem{b.explain(ctx, db, chunk[0], refusal)}}
}

// describeCheck finds a constraint of a table or of a domain.
const describeCheck = `
SELECT pg_get_constraintdef(c.oid),
    ARRAY(SELECT a.attname::text FROM pg_catalog.pg_attribute AS a WHERE a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey))
FROM pg_catalog.pg_constraint AS c
WHERE c.conname = $1 AND CASE WHEN $3::text = '' THEN c.conrelid = to_regclass($2)
    ELSE c.contypid = to_regtype(quote_ident($4) || '.' || quote_ident($3)) END`

// explain names the rule that a message breaks, and the columns that it is about.
func (b *Batch) explain(ctx context.Context, db txn.DB, m message, refusal *pgconn.PgError) Problem {
	reason, names := refusal.Message, []string{refusal.ColumnName}
	secrecy := secrecyOf(b.queue)
	if hidden := secrecy.database(refusal); !errors.Is(hidden, refusal) {
		reason = hidden.Error()
	}
	var rule string
	var checked []string
	err := db.QueryRow(ctx, describeCheck, refusal.ConstraintName, b.queue.Table(), refusal.DataTypeName, refusal.SchemaName).Scan(&rule, &checked)
	if err == nil {
		reason, names = fmt.Sprintf("it breaks the constraint %q, %s", refusal.ConstraintName, rule), checked
	}
	var culprits, values []string
	for i, c := range b.queue.Columns {
		v := m.Values[i]
		blamed := slices.Contains(names, c.Name)
		if v.Given && refusal.TableName == "" { // a domain's error names no column
			_, err := db.Exec(ctx, "SELECT $1::text::"+c.Type, v.Text)
			alone := sqlstate.BadValue(err)
			blamed = alone != nil && alone.Message == refusal.Message
		}
		if !blamed {
			continue
		}
		shown := "not given"
		if v.Given {
			shown = secrecy.show(v.Text, "not shown")
		}
		culprits, values = append(culprits, c.Name), append(values, c.Name+" is "+shown)
	}
	p := Problem{Line: m.Line, Text: reason + "; correct the message"}
	if len(values) > 0 {
		p.Text += ", in which " + strings.Join(values, " and ")
	}
	if len(culprits) == 1 {
		p.Column = culprits[0]
	}
	return p
}
