package nodes

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// placement is where the rows of a queue are whose q_shard hashes into a range.
type placement struct {
	Queue       string
	Least, Most int32
	Node        string // "host:port"
}

func (p placement) covers(hash int32) bool { return p.Least <= hash && hash <= p.Most }

func (p placement) holds(value int32) bool { return p.covers(shard.Hash(value)) }

// value is one that it holds.
func (p placement) value() (v int32) {
	for !p.holds(v) {
		v++
	}
	return v
}

// placementsSQL leaves out the shards that have several copies or are on the coordinator,
// and the nodes that cannot route a statement. These catalogs are open to every role.
const placementsSQL = `-- name: Placements
SELECT c.relname::text, s.shardminvalue::integer, s.shardmaxvalue::integer,
    CASE WHEN n.nodename LIKE '%:%' THEN '[' || n.nodename || ']' ELSE n.nodename END || ':' || n.nodeport
FROM pg_catalog.pg_dist_shard AS s
JOIN pg_catalog.pg_class AS c ON c.oid = s.logicalrelid
JOIN pg_catalog.pg_namespace AS ns ON ns.oid = c.relnamespace
JOIN pg_catalog.pg_dist_placement AS p ON p.shardid = s.shardid
JOIN pg_catalog.pg_dist_node AS n ON n.groupid = p.groupid
WHERE ns.nspname = $1::text::name AND s.shardminvalue IS NOT NULL AND has_any_column_privilege(c.oid, 'SELECT')
  AND n.groupid <> 0 AND n.noderole = 'primary' AND n.isactive AND n.hasmetadata AND n.metadatasynced
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_dist_placement AS other WHERE other.shardid = p.shardid AND other.placementid <> p.placementid)`

// readPlacements returns none if the database has no Citus.
func readPlacements(ctx context.Context, run func(context.Context, ...trip.Step) error, namespace string) (all []placement, err error) {
	var citus bool
	err = run(ctx, func(ctx context.Context, db statement.DB) error {
		return db.QueryRow(ctx, "SELECT to_regclass('pg_catalog.pg_dist_placement') IS NOT NULL").Scan(&citus)
	})
	if err != nil || !citus {
		return nil, err
	}
	err = run(ctx, func(ctx context.Context, db statement.DB) error {
		rows, err := db.Query(ctx, placementsSQL, namespace)
		if err == nil {
			all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[placement])
		}
		return err
	})
	return all, err
}
