package txn

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/control/gen"
)

// open returns where to run one statement with the settings that qgen needs.
func (p Pgx) open(ctx context.Context) (gen.DBTX, Leave, error) {
	var conn *pgx.Conn
	switch db := p.Beginner.(type) {
	case *pgxpool.Pool:
		pooled, err := db.Acquire(ctx)
		if err != nil {
			return nil, nil, err
		}
		leave, err := enter(ctx, pooled.Conn())
		if err != nil {
			pooled.Release()
			return nil, nil, err
		}
		return pooled, func(err error) error {
			defer pooled.Release()
			return leave(err)
		}, nil
	case *pgx.Conn:
		conn = db
	case pgx.Tx:
		conn = db.Conn()
	}
	leave, err := enter(ctx, conn)
	return p.Beginner, leave, err
}

// Exec implements DB.
func (p Pgx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	db, leave, err := p.open(ctx)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	tag, err := db.Exec(ctx, sql, args...)
	return tag, leave(err)
}

// Query implements DB. As with pgx, the rows also carry its error.
func (p Pgx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	db, leave, err := p.open(ctx)
	if err != nil {
		return NoRows(err)
	}
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return &leavingRows{err: err}, leave(err)
	}
	return Leaving(rows, leave), nil
}

// QueryRow implements DB.
func (p Pgx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return FirstRow(p.Query(ctx, sql, args...))
}

// NoRows is what Query returns for a statement that could not be sent.
func NoRows(err error) (pgx.Rows, error) { return &leavingRows{err: err}, err }

// Leaving returns rows that call leave once they are closed or read to the end.
func Leaving(rows pgx.Rows, leave Leave) pgx.Rows { return &leavingRows{Rows: rows, leave: leave} }

type leavingRows struct {
	pgx.Rows
	leave Leave // nil once they are closed
	err   error
}

func (r *leavingRows) Next() bool {
	if r.leave != nil && r.Rows.Next() {
		return true
	}
	r.Close()
	return false
}

func (r *leavingRows) Close() {
	if leave := r.leave; leave != nil {
		r.leave = nil
		r.Rows.Close()
		r.err = leave(r.Rows.Err())
	}
}

func (r *leavingRows) Err() error { return r.err }

// FirstRow turns what Query returned into what QueryRow does.
func FirstRow(rows pgx.Rows, err error) pgx.Row { return firstRow{rows, err} }

type firstRow struct {
	rows pgx.Rows
	err  error
}

func (r firstRow) Scan(dest ...any) error {
	if r.err != nil {
		return r.err
	}
	defer r.rows.Close()
	err := pgx.ErrNoRows
	if r.rows.Next() {
		err = r.rows.Scan(dest...)
	}
	for r.rows.Next() { // reading to the end brings out an error in the commit that follows the row
	}
	if r.rows.Err() != nil {
		return r.rows.Err()
	}
	return err
}
