package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// A record's version goes up when an older qgen would misread it, and no sooner.
const (
	firstRecord  = 1
	longVersions = 2 // a migration's version has digits of its checksum
	newestRecord = longVersions
)

// record is what the migrations so far have built. It leaves out whatever the
// database does not hold, such as comments and Go types.
type record struct {
	Version    int            `json:"record_version"`
	Namespace  string         `json:"namespace"`
	Format     project.Format `json:"format"`
	Control    int            `json:"control_version"`
	Migrations []migration    `json:"migrations"`
	// Types are those of the namespace, each after the one that it is built on.
	Types  []namedType `json:"types"`
	Queues []queue     `json:"queues"`
	Limits []limit     `json:"limits,omitempty"`
}

type migration struct {
	Name     string `json:"name"`
	Checksum string `json:"checksum"`
	Build    bool   `json:"index_build,omitempty"`
}

// namedType is a domain if it has a Base, and otherwise an enum.
type namedType struct {
	pos     diag.Pos
	Name    string          `json:"name"`
	Labels  []string        `json:"labels,omitempty"`
	Base    string          `json:"base,omitempty"`
	NotNull bool            `json:"not_null,omitempty"`
	Default string          `json:"default,omitempty"`
	Checks  []storage.Check `json:"checks,omitempty"`
}

type queue struct {
	pos          diag.Pos
	declared     *model.Queue    // only in a record that is being planned
	Name         string          `json:"name"`
	Version      int             `json:"version"`
	Oldest       int             `json:"oldest_version"`
	Options      option.Texts    `json:"options"`
	Fields       []field         `json:"fields"` // sorted by name
	Key          []string        `json:"key,omitempty"`
	Unique       []string        `json:"unique,omitempty"`
	Result       []field         `json:"result,omitempty"` // under their columns' names, sorted
	Fills        []fill          `json:"fills,omitempty"`  // sorted
	FailureFills []fill          `json:"failure_fills,omitempty"`
	Uses         []use           `json:"limited_by,omitempty"`
	Steps        []namedStep     `json:"steps,omitempty"` // sorted
	Tables       []storage.Table `json:"tables"`
	Functions    []function      `json:"functions,omitempty"`
}

// followUps are the options that name another queue.
var followUps = []string{option.OnFinish, option.OnFailure}

// fillsOf gives the fills of one of followUps.
func (q *queue) fillsOf(name string) []fill {
	if name == option.OnFailure {
		return q.FailureFills
	}
	return q.Fills
}

// fill says where a column of a follow-up gets its value.
type fill struct {
	Column string `json:"column"`
	From   string `json:"from"`
	Source string `json:"source,omitempty"` // the column of the message or of the result
}

// field is a message's column as code sees it, looking through domains.
type field struct {
	pos      diag.Pos
	Name     string   `json:"name"`
	Type     string   `json:"type"` // as declared
	Base     string   `json:"base"` // a model.Kind, or an enum's SQL name
	Size     []int    `json:"modifiers,omitempty"`
	Array    bool     `json:"array,omitempty"`
	Labels   []string `json:"labels,omitempty"`
	Domains  []string `json:"domains,omitempty"`
	Checks   []string `json:"domain_checks,omitempty"`
	Nullable bool     `json:"nullable"`
	Default  string   `json:"default,omitempty"`
}

func (m migration) key() string { return m.Name }
func (t namedType) key() string { return t.Name }
func (q queue) key() string     { return q.Name }
func (f field) key() string     { return f.Name }

// stored finds a column of the message or of the result.
func (q *queue) stored(column string) *field {
	return cmp.Or(find(q.Fields, column), find(q.Result, column))
}

func (t namedType) isEnum() bool { return t.Base == "" }
func (f field) required() bool   { return !f.Nullable && f.Default == "" }

func (r *record) encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r)
	return out.Bytes(), err
}

var conflictMarker = regexp.MustCompile(`(?m)^<{7} `)

// readRecord returns the record of an empty database if there is none yet.
func readRecord(in Input, control int) (*record, error) {
	if in.Record == nil {
		return &record{Namespace: in.Schema.Namespace, Format: in.Format}, nil
	}
	var r record
	err := json.Unmarshal(bytes.TrimPrefix(in.Record, []byte("\ufeff")), &r)
	var refusal diag.List
	switch pos := in.recordPos(); {
	case conflictMarker.Match(in.Record):
		refusal.Addf(pos, "two branches each added a migration; %s", in.mergeFix())
	case r.Version > newestRecord || r.Control > control:
		refusal.Addf(pos, "a newer qgen wrote this record; upgrade qgen")
	case err != nil:
		refusal.Addf(pos, "the record of the last schema cannot be read (%v); restore it from version control", err)
	case !r.complete():
		refusal.Addf(pos, "this is not a complete record of the last schema; restore it from version control")
	case r.Namespace != in.Schema.Namespace:
		refusal.Addf(pos, "the namespace changed from %q to %q, which would leave queued messages behind; "+
			"set it back, and declare the new namespace in a project of its own while the old one drains. "+
			"If no database has to be kept, delete this file and %s instead",
			r.Namespace, in.Schema.Namespace, in.filePos(""))
	}
	return &r, refusal.Err()
}

func (r *record) complete() bool {
	for _, q := range r.Queues {
		if len(q.Tables) == 0 {
			return false
		}
	}
	return r.Version > 0 && r.Control > 0 && len(r.Migrations) > 0
}
