//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// gauges are what must stay flat, and the MB of each table, which say where any growth is.
type gauges struct {
	memory, connections, allTables []float64
	tables                         map[string][]float64
}

// sample adds one to each, given the oldest worker's MB.
func (g *gauges) sample(ctx context.Context, conn *pgx.Conn, memory float64) error {
	var table string
	var connections, megabytes, sum float64
	rows, _ := conn.Query(ctx, `SELECT (SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'), oid::regclass::text, pg_total_relation_size(oid) / 1e6
		FROM pg_class WHERE relkind = 'r' AND relnamespace IN ('queue'::regnamespace, 'qgen'::regnamespace)`)
	_, err := pgx.ForEachRow(rows, []any{&connections, &table, &megabytes}, func() error {
		g.tables[table], sum = append(g.tables[table], megabytes), sum+megabytes
		return nil
	})
	g.memory, g.connections, g.allTables = append(g.memory, memory), append(g.connections, connections), append(g.allTables, sum)
	return err
}

func (g *gauges) all() []verdict.Gauge {
	tables := verdict.Gauge{Name: "the tables' MB", Samples: g.allTables}
	for name, samples := range g.tables {
		tables.Parts = append(tables.Parts, verdict.Gauge{Name: name, Samples: samples})
	}
	return []verdict.Gauge{{Name: "the oldest worker's MB", Samples: g.memory}, {Name: "connections", Samples: g.connections}, tables}
}

// byQuarter describes a gauge, and those of its parts that grew the most.
func byQuarter(g verdict.Gauge) string {
	const most = 8
	lines := []string{fmt.Sprintf("%s, by quarter: %.1f %.1f %.1f %.1f", g.Name, g.Quarter(1), g.Quarter(2), g.Quarter(3), g.Quarter(4))}
	parts := slices.SortedFunc(slices.Values(g.Parts), func(a, b verdict.Gauge) int {
		return cmp.Compare(b.Quarter(4)-b.Quarter(2), a.Quarter(4)-a.Quarter(2))
	})
	for _, part := range parts[:min(most, len(parts))] {
		lines = append(lines, byQuarter(part))
	}
	return strings.Join(lines, "\n  ")
}
