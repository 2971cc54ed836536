package sqltext_test

import (
	"os"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestSizeAgreesWithTheServer(t *testing.T) {
	r := pgtest.NewRig(t, pgtest.URL(t))
	for name, c := range map[string]struct {
		sqltext.Type
		texts []string
	}{
		"jsonb": {sqltext.Type{Base: "jsonb"}, []string{
			"1e131071", "-1E+300", "1e-16383", "-0.0e-50", "0.00120e40", "12.5e-20", "[0e999,1e99]", `"1e999"`, " [ 1 ] ",
			`{"a":[true,false,null,1e99],"\"\\":{"é":"\u00e9\u8a9e\ud83d\ude42\/\n\u000a\u001f\u0022\u003c"}}`,
		}},
		"numeric(1000, 990)": {sqltext.Type{Base: "numeric", Modifiers: []int{1000, 990}}, []string{"0", "-1.5", "+007", ".5"}},
		"char(500)":          {sqltext.Type{Base: "char", Modifiers: []int{500}}, []string{"", `é"\`}},
	} {
		written := func(name, text string) (size int) {
			r.Must(r.Pool.QueryRow(t.Context(), "SELECT octet_length(format('%s', $1::text::"+name+"))", text).Scan(&size))
			return max(size, len(text))
		}
		var elements []string
		for _, text := range c.texts {
			if got, want := c.Size(text), written(name, text); got != want {
				t.Errorf("%s %s: counted %d bytes, and it takes %d", name, text, got, want)
			}
			elements = append(elements, sqltext.Element(text))
		}
		// The server quotes only the elements that need it, and jsonb has fewer backslashes to double.
		array := "{" + strings.Join(elements, ",") + "}"
		c.Array = true
		if got, want := c.Size(array), written(name+"[]", array); got < want || got > want+40 {
			t.Errorf("%s[]: counted %d bytes, and it takes %d", name, got, want)
		}
	}
	for _, broken := range []string{`"\`, `"\u1`, `{"`, "-", "1e"} {
		for _, array := range []bool{false, true} {
			if size := (sqltext.Type{Base: "jsonb", Array: array}).Size(broken); size < len(broken) {
				t.Errorf("counted %d bytes for %s", size, broken)
			}
		}
	}
	if size := (sqltext.Type{Base: "jsonb"}).Size("[1e99999999999999999999,1e-99999999999999999999]"); size <= sqltext.MaxBytes {
		t.Errorf("counted %d bytes for exponents beyond any integer", size)
	}
}
