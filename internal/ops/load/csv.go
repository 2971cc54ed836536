package load

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

var (
	separatorLine = regexp.MustCompile(`^(?i)"?sep=([,;|\t])"?[,;\t ]*\n`)
	quoted        = regexp.MustCompile(`"[^"]*"`)
)

// These stand in a header for what is not one of the queue's columns.
const (
	unnamed = -1 // has an empty header, and must stay empty
	ignored = -2
)

// sniff finds the separator in the header, where no value can confuse it, and
// whether it is typed with a space after it.
func sniff(head string, fallback rune) (separator rune, spaced bool) {
	for line := range strings.Lines(quoted.ReplaceAllString(head, "x")) {
		if strings.Trim(line, ",;|\t \n") == "" {
			continue
		}
		separator = fallback
		for _, other := range ",;\t|" {
			if strings.Count(line, string(other)) > strings.Count(line, string(separator)) {
				separator = other
			}
		}
		return separator, separator != '\t' && strings.Contains(line, string(separator)+" ")
	}
	return fallback, false
}

// maxCells is as many columns as a spreadsheet has. Each cell, even an empty one, takes tens of bytes.
const maxCells = 16384

var errWideRow = fmt.Errorf("the row has more than %d cells; end each row with a line break, and put quotes around a value that contains the separator", maxCells)

// narrowRows fails at a row with too many cells, for which encoding/csv has no limit.
type narrowRows struct {
	in        io.Reader
	separator byte
	quoted    bool
	cells     int // that have ended in this row
}

func (w *narrowRows) Read(p []byte) (int, error) {
	n, err := w.in.Read(p)
	for i, b := range p[:n] {
		switch {
		case b == '"':
			w.quoted = !w.quoted
		case w.quoted:
		case b == '\n':
			w.cells = 0
		case b == w.separator:
			if w.cells++; w.cells >= maxCells {
				return i, errWideRow
			}
		}
	}
	return n, err
}

func (r *reader) readCSV(in *bufio.Reader, head string) error {
	rows := &narrowRows{in: in}
	table := csv.NewReader(rows)
	table.FieldsPerRecord = -1
	usual := ','
	if r.Format == "tsv" {
		usual = '\t'
	} else if r.Decimal == "comma" {
		usual = ';'
	}
	table.Comma, table.TrimLeadingSpace = sniff(head, usual)
	skipped, likely := r.SkipLines, r.SkipLines+likelyHeader(head, r.columns)
	if match := separatorLine.FindStringSubmatch(head); match != nil {
		_, _ = in.Discard(len(match[0])) // it is in the buffer
		table.Comma, table.TrimLeadingSpace, skipped = rune(match[1][0]), false, skipped+1
	}
	r.separator, rows.separator = table.Comma, byte(table.Comma)
	lineOf := func(cell int) int {
		line, _ := table.FieldPos(cell)
		return line + skipped
	}
	var header []string
	var columns []int
	for line := skipped; !r.problems.full(); {
		cells, err := table.Read()
		r.text.record = 0
		if bad, ok := errors.AsType[*csv.ParseError](err); ok && header == nil && likely > bad.StartLine+skipped {
			return r.stop(bad.StartLine+skipped, headerFirst+skipAdvice(likely))
		} else if ok {
			return r.stop(bad.StartLine+skipped, `a quote is out of place or is not closed; put the whole cell in quotes, and double those inside it, as in "5"" disk"`)
		}
		switch {
		case errors.Is(err, io.EOF) && header == nil:
			return r.stop(0, "it has no header; put the names of the columns on the first line")
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errLongRecord), errors.Is(err, errWideRow):
			return r.stop(line+1, err.Error())
		case err != nil:
			return err
		}
		switch line = lineOf(0); {
		case !slices.ContainsFunc(cells, filled):
		case header == nil:
			header, r.dotMayGroup = cells, r.separator != ',' || len(cells) == 1
			if columns, err = r.header(line, cells); err != nil && likely > line {
				r.problems.List = nil // they are those of a title
				return r.stop(line, headerFirst+skipAdvice(likely))
			}
		case slices.EqualFunc(cells, header, func(a, b string) bool { return strings.TrimPrefix(a, "\ufeff") == b }):
			r.problems.add(line, "", "the header is repeated; remove this line")
		case len(cells) != len(header):
			r.problems.add(line, "", fmt.Sprintf("the row has %d cells and the header has %d; give every row as many, and put quotes around a value that contains %q",
				len(cells), len(header), r.separator))
		default:
			err = r.row(columns, cells, lineOf)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// filled is false for a cell of spaces, and for the Ctrl-Z with which DOS ends a file.
func filled(cell string) bool { return strings.TrimSpace(cell) != "" && cell != "\x1a" }

const headerFirst = "the first line must be the header, with the names of the columns; "

// header returns the index of each cell's column.
func (r *reader) header(line int, cells []string) ([]int, error) {
	columns, mayBeSecret := slices.Repeat([]int{unnamed}, len(cells)), r.mayBeSecret(cells)
	for i, name := range cells {
		if r.ignoring.covers(name) {
			columns[i] = ignored
			continue
		}
		if !filled(name) {
			continue
		}
		c, err := r.find(name)
		if err != nil && mayBeSecret {
			r.problems.add(line, "", fmt.Sprintf("cell %d of the header names no column of %s; correct it, or name it with --ignore", i+1, r.batch.queue.Table()))
		} else if err != nil {
			r.problems.add(line, "", err.Error())
		} else if first := slices.Index(columns, c); first >= 0 {
			r.problems.add(line, r.columns[c].Name, fmt.Sprintf("cells %d and %d of the header both name it; remove one", first+1, i+1))
		} else {
			columns[i] = c
		}
	}
	if slices.Max(columns) < 0 && len(r.problems.List) > 0 {
		r.problems.List = r.problems.List[:1]
		return nil, r.stop(line, headerFirst+"add one, or give --skip-lines the number of lines above it")
	}
	r.ignoring.refuseUnused(&r.problems, line)
	for i, c := range r.columns {
		switch {
		case !c.required() || slices.Contains(columns, i):
		case slices.ContainsFunc(cells, func(name string) bool { return fold(name) == fold(c.Name) && r.ignoring.covers(name) }):
			r.problems.add(line, c.Name, "it is NOT NULL with no default; take it out of --ignore")
		default:
			r.problems.add(line, c.Name, "the header lacks it, and it is NOT NULL with no default; add the column")
		}
	}
	if len(r.problems.List) > 0 {
		return nil, errStop
	}
	return columns, nil
}

// mayBeSecret reports whether what stands in the header's place could be a message with a secret: it names no secret column.
func (r *reader) mayBeSecret(cells []string) bool {
	q := r.batch.queue
	return bool(secrecyOf(q)) && !slices.ContainsFunc(q.Among(q.Options["secret"]), func(c admin.Column) bool {
		return slices.ContainsFunc(cells, func(name string) bool { return fold(name) == fold(c.Name) })
	})
}

func (r *reader) row(columns []int, cells []string, lineOf func(cell int) int) error {
	fields := make([]field, 0, len(cells))
	for i, cell := range cells {
		if columns[i] >= 0 {
			fields = append(fields, field{column: columns[i], line: lineOf(i), text: cell})
		} else if columns[i] == unnamed && filled(cell) {
			r.problems.add(lineOf(i), "", fmt.Sprintf("cell %d holds %s, but has no name in the header; name the column, or leave it out with --ignore ''",
				i+1, secrecyOf(r.batch.queue).show(cell, "a value")))
		}
	}
	return r.add(lineOf(0), fields)
}
