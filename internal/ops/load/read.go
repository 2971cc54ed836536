// Package load enqueues the messages of a file, knowing only what the database
// says of their queue. Read checks every value and touches no database, so that
// the count can be confirmed before Enqueue begins its one transaction.
package load

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// maxMessageBytes limits one message, as the sum of its values in text form.
const maxMessageBytes = admin.MaxMessageBytes

// longestName is the most bytes that a header or a key can take to name a column.
const longestName = 1000

// Dialect settles what a file does not say of itself. With the zero value,
// whatever could be read in two ways is refused.
type Dialect struct {
	Format    string   // json, jsonl, csv or tsv; if empty, the name or the content decides
	Encoding  string   // of a file with no byte-order mark; UTF-8 if empty
	Decimal   string   // point or comma
	DateOrder string   // dmy or mdy
	TimeZone  string   // of times that have no offset
	Null      string   // a CSV cell that counts as empty
	SkipLines int      // above the header, or above the JSON
	Ignore    []string // the file's columns to leave out, each a name or a list with commas
}

// Input is a file to read.
type Input struct {
	Name string
	Data io.Reader
	Dialect
	// Progress, if set, is told now and then how many messages have been read.
	Progress func(messages int)
}

// reader turns records into messages.
type reader struct {
	Input
	zone      *time.Location
	separator rune // zero for JSON
	text      *text
	columns   []column
	ignoring  ignoring
	batch     *Batch
	problems  Problems
	// dotMayGroup is set for CSV with no commas between its cells, as
	// spreadsheets save it where 1.234 is more than a thousand.
	dotMayGroup bool
	fromGo      bool // the JSON is encoding/json's
}

// Read checks all of the input. What is wrong with it comes as Problems. The caller closes the batch.
func Read(ctx context.Context, q *admin.Queue, in Input) (*Batch, error) {
	r := &reader{Input: in, columns: columnsOf(q), batch: &Batch{queue: q, name: in.Name}, problems: Problems{File: in.Name}}
	err := r.settle()
	if err == nil {
		err = r.read(ctx)
	}
	if len(r.problems.List) > 0 && (err == nil || errors.Is(err, errStop)) {
		err = &r.problems
	}
	if err != nil {
		r.batch.Close()
		return nil, err
	}
	return r.batch, nil
}

func (r *reader) settle() (err error) {
	if r.SkipLines < 0 {
		return fmt.Errorf("--skip-lines cannot be %d; give the number of lines above the header", r.SkipLines)
	}
	r.Format, r.ignoring = strings.ToLower(r.Format), newIgnoring(r.Ignore, r.columns)
	r.zone, err = r.location()
	return cmp.Or(err,
		oneOf("--format", r.Format, "json", "jsonl", "csv", "tsv"),
		oneOf("--decimal", r.Decimal, "point", "comma"),
		oneOf("--date-order", r.DateOrder, "dmy", "mdy"))
}

func oneOf(flag, got string, choices ...string) error {
	if got == "" || slices.Contains(choices, got) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q; expected one of: %s", flag, got, strings.Join(choices, ", "))
}

var extensions = map[string]string{".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv"}

func (r *reader) read(ctx context.Context) (err error) {
	if r.text, err = decode(ctx, r.Data, r.Encoding); err != nil {
		return err
	}
	in := bufio.NewReaderSize(r.text, 64<<10)
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch {
	case len(bytes.TrimSpace(head)) == 0 && err != nil:
		return r.stop(0, "it is empty; expected JSON, JSON Lines, or CSV with a header")
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return r.stop(0, `it is a workbook or an archive; save the sheet as "CSV UTF-8"`)
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return r.stop(0, "it is compressed; pipe it through gunzip")
	case bytes.IndexByte(head[:min(len(head), 4)], 0) >= 0:
		return r.stop(0, `it is not UTF-8 text; save it as UTF-8, or name its encoding, as in --encoding utf-16le`)
	}
	if err = skipLines(in, r.text, r.SkipLines); err == nil {
		head, err = in.Peek(in.Size())
	} else {
		head = nil
	}
	start := bytes.TrimSpace(head)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if err != nil && len(start) == 0 {
		return r.stop(0, fmt.Sprintf("--skip-lines %d leaves nothing of it; give the number of lines above the header", r.SkipLines))
	}
	r.Format = cmp.Or(r.Format, extensions[strings.ToLower(filepath.Ext(r.Name))])
	if strings.HasPrefix(r.Format, "json") || r.Format == "" && bytes.IndexAny(start, "{[") == 0 {
		return r.readJSON(in)
	}
	return r.readCSV(in, string(head))
}

// A field is a value that a record gives for a column.
type field struct {
	column, line int
	text         string // a CSV cell, or JSON
}

// add checks a record that starts on a line, and adds its message to the batch.
func (r *reader) add(line int, fields []field) error {
	m := message{Line: line, Values: make([]value, len(r.columns))}
	for _, f := range fields {
		v, err := r.value(&r.columns[f.column], f.text)
		if err != nil {
			r.problems.add(f.line, r.columns[f.column].Name, err.Error())
			v.Given = true
		}
		m.Values[f.column] = v
	}
	size := 0
	for i, c := range r.columns {
		size += c.Size(m.Values[i].Text)
		if c.required() && !m.Values[i].Given {
			fix := "give it one"
			if r.ignoring.names[c.Name] {
				fix = "take it out of --ignore"
			}
			r.problems.add(line, c.Name, "it has no value, and the column is NOT NULL with no default; "+fix)
		}
	}
	if size > maxMessageBytes {
		r.problems.add(line, "", fmt.Sprintf("the message takes %d bytes and the limit is %d; store the content elsewhere and send its key", size, maxMessageBytes))
	}
	if len(r.problems.List) > 0 {
		return nil
	}
	err := r.batch.add(m)
	if r.Progress != nil && r.batch.count%1000 == 0 {
		r.Progress(r.batch.count)
	}
	return err
}

// find returns the index of the column that a header or a key names.
func (r *reader) find(name string) (int, error) {
	if i := slices.IndexFunc(r.columns, func(c column) bool { return c.Name == name }); i >= 0 {
		return i, nil
	}
	// Only the start of a long text is compared, as no column has such a name.
	name = plaintext.Cut(name, longestName)
	var names []string
	found := -1
	for i, c := range r.columns {
		if names = append(names, c.Name); fold(c.Name) != fold(name) {
			continue
		}
		if found >= 0 {
			return 0, fmt.Errorf("%s could be %q or %q; spell it exactly", quote(name), r.columns[found].Name, c.Name)
		}
		found = i
	}
	if found >= 0 {
		return found, nil
	}
	if err := r.text.check(name); err != nil {
		return 0, err
	}
	known := diag.Expected(fold(name), names)
	if !strings.HasSuffix(known, "?") {
		known += "."
	}
	return 0, fmt.Errorf("%s has no column %s%s %s", r.batch.queue.Table(), quote(name), known, ignoreAdvice(name))
}

// fold makes "Account ID", accountId and account_id the same.
func fold(name string) string {
	return strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(strings.Join(strings.Fields(name), "")))
}
