package load_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

func TestFilesAsTheyAreSaved(t *testing.T) {
	r := newRig(t)
	const plain = "n,note\n1,\"é, \"\"a\"\"\nb\"\n2,\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	r.Must(err)
	const one, two = `{"n": 1, "note": "é, \"a\"\nb"}`, `{"N": "2", "note": null}`
	for data, dialect := range map[string]load.Dialect{
		plain: {}, "\ufeff" + plain: {}, wide: {}, plain + ",\n\n \n\x1a": {}, "\n,\n" + plain: {},
		strings.ReplaceAll(plain, "\n", "\r\n"):           {},
		strings.ReplaceAll(plain, "\n", "\r"):             {},
		strings.ReplaceAll(plain, "é", "\xe9"):            {Encoding: "windows-1252"},
		"sep=;\nn;note\n1;\"é, \"\"a\"\"\nb\"\n2;":        {},
		" Note ;N;;\n\"é, \"\"a\"\"\nb\";1;;\n\"\";2;;\n": {},
		"n\tnote\n1\t\"é, \"\"a\"\"\nb\"\n2\tNULL\n":      {Null: "NULL"},
		"n, note\n1, \"é, \"\"a\"\"\nb\"\n2.0, \n":        {},
		one + "\r\n\r\n" + two:                            {},
		"\ufeff [\n" + one + ",\n" + two + "\n]\n":        {},
		"[" + one + "][]\n[" + two + "]":                  {Format: "json"},
	} {
		if _, err := r.load("plain", data, dialect, load.Options{}); err != nil {
			t.Errorf("%q: %v", data, err)
		}
		r.expect("1 é, \"a\"\nb|2 -", "SELECT string_agg(n || ' ' || coalesce(note, '-'), '|' ORDER BY q_id) FROM queue.plain")
		r.Exec("DELETE FROM queue.plain")
	}
}

func TestBadFilesAreLocated(t *testing.T) {
	r := newRig(t)
	for data, want := range map[string]string{
		"\ufeff":                                   "in: it is empty",
		"PK\x03\x04":                               "workbook",
		"n\x00\n\x001\x00":                         "--encoding utf-16le",
		"\xff\xfen\x00\n\x00\x00\xd8\n\x00":        `in:2: column "n": it has a character that is not valid`,
		"n,note\n1,caf\xe9":                        `in:2: column "note": it is not UTF-8`,
		"n,nots\n":                                 `in:1: queue.plain has no column "nots"; did you mean "note"?`,
		"n,N\n":                                    `in:1: column "n": cells 1 and 2`,
		"note\nx":                                  `in:1: column "n": the header lacks it`,
		"Payments\nn,note\n":                       "in:1: the first line must be the header",
		"n,note\n1,5,\n":                           "in:2: the row has 3 cells and the header has 2",
		"n,note\n1\n":                              "in:2: the row has 1 cells",
		"n,note\n1,a\nn,note\n":                    "in:3: the header is repeated",
		"n,\n1,x\n":                                `in:2: cell 2 holds "x", but has no name`,
		"n,note\n,x\n":                             `in:2: column "n": it has no value`,
		"n,note\n1,a\n2,\"b\n3,c\n":                "in:3: a quote is out of place",
		"sep=;\r\nnote;n\r\n\"a\r\nb\";x\r\n":      `in:4: column "n": "x" cannot be read as bigint`,
		"n\n\x1b[2J\n":                             `"\x1b[2J" cannot`,
		"n\n" + strings.Repeat("x\n", 99):          "reading stopped at 20 problems",
		"[\n{\"n\":1},\n{\n\n\"n\":\"x\"}]":        `in:5: column "n"`,
		"{\"n\":1}\n{\"n\":1,\"n\":2}":             `in:2: column "n": the message gives it twice`,
		"{\"n\":1}\n\n{\"n\":1,\"nite\":2}":        `in:3: queue.plain has no column "nite"; did you mean "note"?`,
		"[{\"n\":1},\n{\"n\":2,\n\n'note':1}\n]":   "in:4: it is not valid JSON",
		"[{\"n\":1},\n]":                           "in:2: it is not valid JSON",
		"[{\"n\":1}\n{\"n\":1}]":                   "in:2: it is not valid JSON",
		"{\"n\":1}\n]":                             "in:2: it is not valid JSON",
		"[{\"n\":1}\n":                             "the JSON ends too soon",
		"{\"n\":1}\n{\"n\":":                       "in:2: the JSON ends too soon",
		"[[1]]":                                    "a message is an object",
		"n,note\n1," + strings.Repeat("x", 16<<20): "in:2: the message takes 16777217 bytes",
	} {
		_, err := r.load("plain", data, load.Dialect{}, load.Options{})
		r.expectError(err, want, "nothing was enqueued")
	}
	r.expect("0", "SELECT count(*) FROM queue.plain")
	for want, d := range map[string]load.Dialect{
		"--format": {Format: "xml"}, "--encoding": {Encoding: "x"}, "--decimal": {Decimal: "x"}, "--date-order": {DateOrder: "x"}, "--time-zone": {TimeZone: "x"},
	} {
		_, err := r.read("plain", "n\n1", d)
		r.expectError(err, want+" cannot be")
	}
}

func TestOneColumnDoesNotShowItsDecimalMark(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.typed ALTER seq DROP NOT NULL")
	r.Exec(`UPDATE qgen.queues SET declaration = jsonb_set(declaration, '{columns}',
		'[{"name": "exact", "type": "numeric", "base": "numeric"}]') WHERE name = 'typed'`)
	_, err := r.read("typed", "exact\n1.234", load.Dialect{})
	r.expectError(err, "--decimal")
	_, err = r.load("typed", "exact\n1.234\n0,5", load.Dialect{Decimal: "comma"}, load.Options{})
	r.Must(err)
	r.expect("1234.5", "SELECT sum(exact) FROM queue.typed")
}

// flood is a text that never ends.
type flood struct {
	unit string
	read int
}

func (f *flood) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = f.unit[(f.read+i)%len(f.unit)]
	}
	f.read += len(p)
	return len(p), nil
}

func TestFloodsAreRefusedEarly(t *testing.T) {
	r := newRig(t)
	q, err := admin.Open(t.Context(), txn.Pgx{Beginner: r.Pool}, "queue", "plain")
	r.Must(err)
	for _, c := range []struct {
		start, unit, want string
		mostMiB           int
	}{
		{"", ",", "in:1: the row has more than 16384 cells", 1},
		{"n\tnote\n1\t\"a\t\"\n", "\"\"\t", "in:3: the row has more than 16384 cells", 1},
		{"n,note\n1,\"", ",", "in:2: the message does not end", 34},
		{`{"n": 1}`, " ", "the message does not end", 34},
	} {
		rest := &flood{unit: c.unit}
		_, err := load.Read(t.Context(), q, load.Input{Name: "in", Data: io.MultiReader(strings.NewReader(c.start), rest)})
		if r.expectError(err, c.want); rest.read > c.mostMiB<<20 {
			t.Errorf("%q and then %q: %d bytes were read", c.start, c.unit, rest.read)
		}
	}
	_, err = r.read("plain", "{"+strings.Repeat(`"x":1,`, 1000)+`"n":1}`, load.Dialect{})
	if problems, ok := errors.AsType[*load.Problems](err); !ok || len(problems.List) != 20 {
		t.Errorf("a flood of keys gave %v", err)
	}
	for member, want := range map[string]string{
		`"wordss": [` + strings.Repeat(`"`+strings.Repeat("x", 1<<20)+`",`, 17) + `""]`: "passes the limit",
		`"exact": ` + strings.Repeat("1", 300_000):                                      "more than any value of the type",
		`"tree": [` + strings.Repeat("1e131071,", 3000) + `0]`:                          "limit",
		`"tree": {"\u0041\"": ["\\u0000", 1, "a", "\u0000"]}`:                           `cannot store \u0000`,
	} {
		_, err = r.read("typed", `{"seq": 1, `+member+"}", load.Dialect{})
		r.expectError(err, want)
	}
	// A quoted cell may have any number of separators, and a message of escapes is six times its size.
	r.enqueue("plain", "n,note\n1,\""+strings.Repeat(",", 20000)+"\"")
	_, err = r.read("plain", `{"n": 1, "note": "`+strings.Repeat(`\u0001`, 6<<20)+`"}`, load.Dialect{})
	r.Must(err)
}
