package execute

import (
	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Step runs a transactional step of a call. Do gives the statement that stores its result, which the COMMIT is sent behind.
func (p *Postgres) Step(c *ledger.Call, do func(pgx.Tx) (trip.Step, error)) error {
	t, err := p.open(c)
	if err != nil {
		return err
	}
	defer t.Close()
	last, err := do(t.Lend())
	if err = t.Returned(err); err != nil {
		return err
	}
	return t.commitAfter([]trip.Step{planByIndex, last})
}
