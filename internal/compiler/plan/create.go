package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Fresh returns plain DDL for the namespace as declared: its types, tables,
// indexes and functions, without the control tables.
func Fresh(s *model.Schema) string {
	r := describe(s)
	var sql script
	sql.addf("CREATE SCHEMA IF NOT EXISTS %s", sqltext.Name(r.Namespace))
	for _, t := range r.Types {
		sql.createType(r.Namespace, t)
	}
	for _, q := range r.Queues {
		for _, t := range q.Tables {
			sql.createTable(r.Namespace, q.Name, t)
		}
		sql.createShardFunction(r.Namespace, &q)
		functions, _ := functionsOf(r.Namespace, q.declared, nil) // Next reports the error
		for _, f := range functions {
			sql = append(sql, f.create...)
		}
	}
	return sql.String()
}

func (s *script) createType(namespace string, t namedType) {
	name := sqltext.Name(namespace, t.Name)
	if t.isEnum() {
		s.addf("CREATE TYPE %s AS ENUM (%s)", name, join(t.Labels, ", ", sqltext.String))
		return
	}
	s.addf("CREATE DOMAIN %s AS %s%s", name, typeClause(t.Base, t.NotNull, t.Default),
		join(t.Checks, "", func(c storage.Check) string { return "\n    " + checkClause(c) }))
}

func (s *script) createTable(namespace, queue string, t storage.Table) {
	var parts []string
	for _, c := range t.Columns {
		parts = append(parts, columnClause(c))
	}
	if len(t.PrimaryKey) > 0 {
		parts = append(parts, keyClause(queue, t))
	}
	for _, c := range t.Checks {
		parts = append(parts, checkClause(c))
	}
	with := ""
	if len(t.Storage) > 0 {
		with = " WITH (\n" + indent(strings.Join(settings(t.Storage), ",\n")) + "\n)"
	}
	table := sqltext.Name(namespace, t.Name(queue))
	s.addf("CREATE TABLE %s (\n%s\n)%s", table, indent(strings.Join(parts, ",\n")), with)
	for _, index := range t.Indexes {
		s.createIndex("", queue+index.Suffix, table, index)
	}
}

func (s *script) createIndex(how, name, table string, index storage.Index) {
	kind, where := "INDEX", ""
	if index.Unique {
		kind = "UNIQUE INDEX"
	}
	if index.Where != "" {
		where = " WHERE " + index.Where
	}
	s.addf("CREATE %s %s%s ON %s (%s)%s", kind, how, sqltext.Name(name), table, index.Keys, where)
}

func columnClause(c storage.Column) string {
	if c.Generated != "" {
		return fmt.Sprintf("%s %s GENERATED ALWAYS AS (%s) STORED", sqltext.Name(c.Name), c.Type, c.Generated)
	}
	return sqltext.Name(c.Name) + " " + typeClause(c.Type, c.NotNull, c.Default)
}

func typeClause(sql string, notNull bool, fallback string) string {
	if notNull {
		sql += " NOT NULL"
	}
	if fallback != "" {
		sql += " DEFAULT " + defaultExpr(fallback)
	}
	return sql
}

// defaultExpr adds parentheses where the grammar of DEFAULT may need them: it
// takes no bare AND, IS NULL or AT TIME ZONE.
func defaultExpr(sql string) string {
	if strings.Contains(stringConstant.ReplaceAllString(sql, "''"), " ") {
		return "(" + sql + ")"
	}
	return sql
}

func checkClause(c storage.Check) string {
	return fmt.Sprintf("CONSTRAINT %s CHECK (%s)", sqltext.Name(c.Name), c.Expr)
}

func keyClause(queue string, t storage.Table) string {
	return fmt.Sprintf("CONSTRAINT %s PRIMARY KEY (%s)", sqltext.Name(t.KeyName(queue)),
		join(t.PrimaryKey, ", ", func(column string) string { return sqltext.Name(column) }))
}

func settings(storage map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(storage)) {
		list = append(list, name+" = "+storage[name])
	}
	return list
}
