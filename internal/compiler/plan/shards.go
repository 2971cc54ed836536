package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/shard"
)

func (q *queue) sharding() *storage.Sharding { return q.Tables[0].Sharding }

func (r *record) hasShards() bool {
	return slices.ContainsFunc(r.Queues, func(q queue) bool { return q.sharding() != nil })
}

// reshards reports whether messages may belong in other shards than they are in.
func (e *edit) reshards() bool {
	was, is := e.old.sharding(), e.now.sharding()
	if was == nil || is == nil {
		return was != is
	}
	return !reflect.DeepEqual(&storage.Sharding{Count: was.Count, By: renamed(was.By, e.columns), Types: was.Types}, is)
}

// forgetShards drops the old shard column, which takes the keys and indexes with it. They are then added as if they were new.
func (a *alteration) forgetShards() {
	if a.was.Sharding == nil || !a.reshards() {
		return
	}
	a.alter("DROP COLUMN " + shard.Column)
	a.was.Columns = slices.DeleteFunc(a.was.Columns, func(c storage.Column) bool { return c.Name == shard.Column })
	a.was.Checks = slices.DeleteFunc(slices.Clone(a.was.Checks), func(c storage.Check) bool { return strings.HasPrefix(c.Expr, shard.Column+" ") })
	a.was.PrimaryKey, a.was.Indexes = nil, nil
}

// addShards gives each message its shard, in one rewrite of the table.
func (a *alteration) addShards(c storage.Column) {
	a.warn("", "rewrite", "the migration gives every message its shard under its lock")
	a.alter("ADD COLUMN " + c.Name + " " + c.Type)
	a.alter("ALTER COLUMN " + c.Name + " TYPE " + c.Type + " USING " + a.is.Sharding.Of())
	a.alterColumn(storage.Column{Name: c.Name, Type: c.Type}, c)
}

// spread goes around the statements that change the queue's table, which begin at from.
// Citus refuses most updates of a whole table, so for those the table comes to the coordinator and goes back.
func (e *edit) spread(from int) {
	was, is, table := e.old.sharding(), e.now.sharding(), e.name(e.now.Name)
	gathers := e.reshards() || slices.ContainsFunc(e.tables[from:], func(s string) bool { return strings.HasPrefix(s, "UPDATE") || strings.HasPrefix(s, "WITH") })
	var before script
	if e.reshards() {
		e.breaksOption("shards", "its shards changed, and running workers and producers would use the old ones")
		e.hazard(&before, e.now.Name, "in flight", "running handlers may be unable to store their outcomes, and old producers may fail; pause the queue and let the handlers end first")
	}
	if was != nil && gathers {
		e.hazard(&before, e.now.Name, "rewrite", "on Citus the migration copies every message to the coordinator under its lock")
		before.addf("%s", conditional(hasCitus, script{conditional(
			"EXISTS (SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid = "+sqltext.String(table)+"::regclass)",
			script{"PERFORM undistribute_table(" + sqltext.String(table) + ");"}) + ";"}))
	}
	e.tables = slices.Insert(e.tables, from, before...)
	if e.reshards() || e.old.Name != e.now.Name {
		e.tables.dropShardFunction(e.change.now.Namespace, e.old)
		e.tables.createShardFunction(e.change.now.Namespace, e.now)
	}
	if is != nil && gathers {
		e.tables.distribute(table, is)
	}
}

const hasCitus = "EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'citus')"

func (s *script) distribute(table string, by *storage.Sharding) {
	var citus script
	citus.addf("PERFORM create_distributed_table(%s, '%s', shard_count => %d, colocate_with => 'none')", sqltext.String(table), shard.Column, by.Count)
	citus.addf("PERFORM truncate_local_data_after_distributing_table(%s)", sqltext.String(table))
	s.addf("%s", conditional(hasCitus, citus))
}

func shardFunction(namespace string, q *queue) string {
	if by := q.sharding(); by != nil && len(by.By) > 0 {
		return sqltext.Name(namespace, storage.ShardFunction(q.Name)) + "(" + strings.Join(by.Types, ", ") + ")"
	}
	return ""
}

func (s *script) createShardFunction(namespace string, q *queue) {
	if function := shardFunction(namespace, q); function != "" {
		s.addf("CREATE FUNCTION %s RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE\nAS %s", function, sqltext.String(q.sharding().Body()))
	}
}

func (s *script) dropShardFunction(namespace string, q *queue) {
	if function := shardFunction(namespace, q); function != "" {
		s.addf("DROP FUNCTION %s", function)
	}
}
