// Package plan works out the migrations that take a database from the last
// recorded schema to the declared one. It needs no database and writes nothing.
package plan

import (
	"cmp"
	"path"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/control/schema"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Input is a project as it stands.
type Input struct {
	Schema   *model.Schema
	Format   project.Format
	Record   []byte            // the last Output.Record; nil at first
	Existing map[string][]byte // the migrations folder, by base name
	Confirm  Confirmations

	// For diagnostics only; gen/schema.json and gen/migrations if empty.
	RecordPath, MigrationsDir string
}

// Output is what to write.
type Output struct {
	Record []byte
	// New and Remove are files of the migrations folder, and share no name. Only
	// Confirmations.Redo and Reformat remove or replace an existing file.
	New    map[string][]byte
	Remove []string
	// Versions holds each queue's qgen.queues.version once everything is applied.
	Versions map[string]int
	Notes    []string // what to know before applying the new files
}

// Next plans the migrations for whatever has changed since in.Record. A refusal
// is a [diag.List].
func Next(in Input) (Output, error) {
	upgrades, err := schema.Upgrades()
	if err != nil {
		return Output{}, err
	}
	return next(in, upgrades, describe(in.Schema))
}

func next(in Input, upgrades []string, now *record) (Output, error) {
	in.Format = cmp.Or(in.Format, project.Native)
	if err := checkNames(in.Schema); err != nil {
		return Output{}, err
	}
	old, err := readRecord(in, len(upgrades))
	if err != nil {
		return Output{}, err
	}
	out := Output{New: map[string][]byte{}, Versions: map[string]int{}}
	if err := reconcile(in, old, &out); err != nil {
		return Output{}, err
	}
	now.Format, now.Control, now.Migrations = in.Format, len(upgrades), old.Migrations
	now.Version = max(now.Version, old.Version)

	c := compare(in, old, now)
	if err := c.refusals.Err(); err != nil {
		return Output{}, err
	}
	w := writer{record: now, files: out.New, shards: old.hasShards() || now.hasShards()}
	if err := w.write(c, upgrades); err != nil {
		return Output{}, err
	}
	out.Remove = slices.DeleteFunc(out.Remove, func(name string) bool { return out.New[name] != nil })
	out.Notes = append(out.Notes, c.notes...)
	for _, q := range now.Queues {
		out.Versions[q.Name] = q.Version
	}
	out.Record, err = now.encode()
	return out, err
}

func (in Input) recordPos() diag.Pos {
	return diag.Pos{File: cmp.Or(in.RecordPath, "gen/schema.json")}
}

func (in Input) filePos(name string) diag.Pos {
	return diag.Pos{File: path.Join(cmp.Or(in.MigrationsDir, "gen/migrations"), name)}
}

// find returns the first element with the given key, or nil.
func find[T interface{ key() string }](list []T, key string) *T {
	if i := slices.IndexFunc(list, func(e T) bool { return e.key() == key }); i >= 0 {
		return &list[i]
	}
	return nil
}

func keys[T interface{ key() string }](list []T) []string {
	names := make([]string, len(list))
	for i, e := range list {
		names[i] = e.key()
	}
	return names
}

// without returns the elements of list that are not in other.
func without[T comparable](list, other []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(e T) bool { return slices.Contains(other, e) })
}
