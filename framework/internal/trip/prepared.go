package trip

import "github.com/jackc/pgx/v5"

// prepared follows which statements pgx has in its cache for a connection.
type prepared struct {
	mode pgx.QueryExecMode
	sql  map[string]bool
}

func preparedOn(conn *pgx.Conn) *prepared {
	const key = "qgen.prepared"
	data := conn.PgConn().CustomData()
	p, ok := data[key].(*prepared)
	if !ok {
		p = &prepared{conn.Config().DefaultQueryExecMode, map[string]bool{}}
		data[key] = p
	}
	return p
}

// admit notes a batch that is about to be sent, and reports whether pgx will send it without preparing first.
func (p *prepared) admit(batch *pgx.Batch) (ready bool) {
	if p.mode == pgx.QueryExecModeExec || p.mode == pgx.QueryExecModeSimpleProtocol {
		return true
	}
	ready = p.mode != pgx.QueryExecModeDescribeExec
	for _, q := range batch.QueuedQueries {
		if !p.sql[q.SQL] {
			p.sql[q.SQL], ready = true, false
		}
	}
	return ready
}

// forget follows a batch that failed, whose statements pgx drops from its cache.
func (p *prepared) forget() { clear(p.sql) }
