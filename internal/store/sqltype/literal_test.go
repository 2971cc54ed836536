package sqltype

import (
	"fmt"
	"os"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A text is accepted exactly if the server accepts it. Its canonical form then
// has the same value, and is also that of the text which the server prints.
func TestCanonicalAgreesWithTheServer(t *testing.T) {
	pool := pgtest.Pool(t)
	for name, texts := range map[string][]string{
		"int2":        {"+007", " -32768 ", "32768", "1.0", ""},
		"int8":        {"9223372036854775807", "9223372036854775808"},
		"numeric":     {"1.50", "-.5", "5.", "1.50e1", "12e-3", "-0.0", "nan", "1,5", "."},
		"float4":      {"0.1", "16777217", "1e39", "1e-50", "-inf", "-0"},
		"float8":      {"1e300", "0.30000000000000004", "1e400"},
		"bool":        {"T", "ye", "of", "o", "2", ""},
		"bytea":       {`\x0A ff`, `a\\b\177`, `a\b`, `\x0`, `\400`, "ä"},
		"uuid":        {"{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}", "(a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11)", "urn:uuid:a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0"},
		"date":        {"2024-2-29", "2023-02-29", "0000-01-01", "Epoch", "-infinity", ""},
		"time":        {"9:05", "24:00", "23:59:59.999999", "25:00", "12:61"},
		"timestamp":   {"2030-01-02", "2030-01-02T03:04:05.060"},
		"timestamptz": {"2030-01-02 03:04 UTC", "2030-01-02T03:04:05-0930", "2030-01-02 03:04+16"},
		"interval":    {"1d2h", "-1:30", "1 day -00:00:01.5", "1.25 weeks", "@ 2 years 1 mon ago", "PT36H", "90", "1 day, 2 ms", "1h 1h", "3000000000 days", "soon", ""},
		"json":        {` {"a": "\u0000"} `, "{", ""},
		"jsonb":       {` {"b":1,"b":2,"aa":[ 1E+2,-0 ],"\n":"\ud83d\ude00\u001f\/"} `, `"\ud83d"`, `{"\u0000":1}`, "01", "true"},
		"inet":        {"192.0.2.1/24", "::FFFF:192.0.2.1", "fe80::1%eth0", "192.0.2.256"},
		"cidr":        {"192.0.2.0/24", "192.0.2.1/24", "::/0"},
		"_text":       {`{ a b , "c\"d", e\,f, NULL, "NULL", "" }`, "{ }", "{a,}", "{a", "a", `{"a"b}`, "{a}b"},
		"_int4":       {`{1, "2"}`, "{a}"},
	} {
		typ, _ := Lookup(name)
		read := func(text string) (printed string, err error) {
			err = pool.QueryRow(t.Context(), fmt.Sprintf("SELECT format('%%s', $1::text::%s)", name), text).Scan(&printed)
			return printed, err
		}
		for _, text := range texts {
			want, serverErr := read(text)
			canonical, err := Canonical(typ, text)
			if (err == nil) != (serverErr == nil) {
				t.Errorf("%s %q: the server says %v, and qgen %v", name, text, serverErr, err)
			}
			if err != nil || serverErr != nil {
				continue
			}
			if got, err := read(canonical); got != want {
				t.Errorf("%s %q is %q, but its canonical form %q is %q, %v", name, text, want, canonical, got, err)
			}
			if again, err := Canonical(typ, want); again != canonical {
				t.Errorf("%s %q gives %q, but the server's %q gives %q, %v", name, text, canonical, want, again, err)
			}
		}
	}
}
