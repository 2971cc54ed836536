package check

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const email = `CREATE TYPE queue.tone AS ENUM ('plain', 'festive');

-- Grüße, 世界.
CREATE TABLE queue.send_email (
    recipient text NOT NULL CHECK (recipient LIKE '%@%'), -- Who gets it.
    tone queue.tone NOT NULL DEFAULT 'plain',
    footer text DEFAULT 'two
lines'
) WITH (timeout = '1m');
`

func TestSavedFormsGiveTheSameModel(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(email, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	enum, table, _ := strings.Cut(email, "\n")
	forms := map[string]string{
		"byte-order mark":   "\ufeff" + email,
		"CRLF":              strings.ReplaceAll(email, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(email, "\n", "\r"),
		"UTF-16LE":          utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":          utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16, no mark":   utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"joined files":      "\ufeff" + enum + "\n\ufeff" + strings.TrimSpace(table),
		"no-break spaces":   strings.ReplaceAll(email, " ", "\u00a0"),
		"no last semicolon": strings.TrimSuffix(email, ";\n"),
		"type last":         table + enum,
		"transaction":       "BEGIN;\n" + email + "COMMIT;;\n",
		"psql":              "\\echo don't stop\n\\connect shop\n" + email,
		"goose":             "-- +goose Up\n" + enum + "\n-- +goose StatementBegin" + table + "-- +goose Down\nDROP TABLE queue.send_email;",
		"capitals":          regexp.MustCompile(`queue|send_email|recipient|tone|text|timeout`).ReplaceAllStringFunc(email, strings.ToUpper),
	}
	want := mustCheck(t, email)
	for name, text := range forms {
		t.Run(name, func(t *testing.T) { sameModel(t, want, mustCheck(t, text)) })
	}
}

func TestLegacyEncodingIsRefusedWhereItShows(t *testing.T) {
	_, err := SQL("queue", "CREATE TABLE queue.a ();\n-- Gr\xfc\xdfe\n")
	if want := "schema.sql:2:6: this is not UTF-8 or UTF-16 text; save the file as UTF-8"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

// Allocations stand in for time, which a busy machine would distort.
func TestWorkIsLinearInTheNumberOfQueues(t *testing.T) {
	work := func(queues int) float64 {
		var text strings.Builder
		for i := range queues {
			text.WriteString(strings.NewReplacer("send_email", fmt.Sprint("send", i), "queue.tone", fmt.Sprint("queue.tone", i)).Replace(email))
		}
		return testing.AllocsPerRun(1, func() { mustCheck(t, text.String()) })
	}
	if few, many := work(30), work(300); many > 11*few {
		t.Errorf("30 queues take %.0f allocations and 300 take %.0f", few, many)
	}
}

// Whatever the text, the checker answers with a schema or with errors.
func FuzzSQL(f *testing.F) {
	f.Add(email)
	for _, name := range []string{"checks", "clauses", "defaults", "statements", "types"} {
		text, err := os.ReadFile("testdata/" + name + "/schema/" + name + ".sql")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if schema, err := SQL("queue", text); (err == nil) == (schema == nil) {
			t.Errorf("got the schema %v and the error %v", schema, err)
		}
	})
}
