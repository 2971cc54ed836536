package load

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// notOpen is the code with which qgen.join_group refuses.
const notOpen = "55000"

// JoinGroup refuses a group that is not open. In a transaction, it also keeps the group from being sealed until that ends.
func (o Options) JoinGroup(ctx context.Context, db gen.DBTX, q *admin.Queue) error {
	if o.Group == 0 {
		return nil
	}
	_, err := db.Exec(ctx, "SELECT qgen.join_group($1::text, $2::text, $3::bigint)", q.Namespace, q.Name, o.Group)
	switch sqlstate.Code(err) {
	case notOpen:
		return fmt.Errorf("%s has no open group %d: it is sealed, has completed, or was never opened in this queue; give --group the id of one that is open", q.Table(), o.Group)
	case sqlstate.InsufficientPrivilege:
		return fmt.Errorf("to join a group, the role needs UPDATE on qgen.groups: %w", err)
	}
	return err
}
