package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/ops/load"
)

func TestTitlesAndOtherColumnsAreLeftOut(t *testing.T) {
	r := newRig(t)
	for data, d := range map[string]load.Dialect{
		"Payments, \"May\r\n\r\nn;note\r\n1;a\r\n":       {SkipLines: 2},
		"sep=;\nPayments\nn;note\n1;a":                   {SkipLines: 2},
		strings.Repeat("x", 1<<17) + "\nn,note\n1,a":     {SkipLines: 1},
		"# export\n" + `{"n":1,"note":"a"}`:              {SkipLines: 1},
		"Owner ID,n,x,note,y\ncaf\xe9,1,#REF!,a,\n":      {Ignore: []string{"owner_id", "x,y"}},
		"\"Last, first\",n,note\nb,1,a":                  {Ignore: []string{"Last, first"}},
		",n,note\n0,1,a":                                 {Ignore: []string{""}},
		"N,n,note\n9,1,a":                                {Ignore: []string{"N"}},
		`{"n":1,"note":"a","extra":{"deep":["\u0000"]}}`: {Ignore: []string{"extra"}},
	} {
		if _, err := r.load("plain", data, d, load.Options{}); err != nil {
			t.Errorf("%.60q: %v", data, err)
		}
		r.expect("1 a", "SELECT string_agg(n || ' ' || note, '|') FROM queue.plain")
		r.Exec("DELETE FROM queue.plain")
	}
	_, err := r.load("plain", "n,note\n1,a", load.Dialect{Ignore: []string{"note"}}, load.Options{})
	r.Must(err)
	r.expect("true", "SELECT note IS NULL FROM queue.plain")
}

func TestRefusalsNameTheFlagsAndTheTrueLines(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.plain ADD CHECK (n <> 13)")
	for _, c := range []struct {
		data, ignore string
		skip         int
		want         string
	}{
		{"Payments\n\nN;Note\n1;a", "", 0, "in:1: the first line must be the header, with the names of the columns; line 3 looks like the header; pass --skip-lines 2"},
		{"Payments\n5\" disks\nn\tnote\n1\ta", "", 1, "pass --skip-lines 2"},
		{"Note,for May\nn,note\n1,a", "", 0, "pass --skip-lines 1"},
		{"n,note\n1,a\n2,b", "", 1, "in:2: the first line must be the header"},
		{"n\n1\n", "", 2, "--skip-lines 2 leaves nothing"},
		{"n\n1", "", 9, "--skip-lines 9 leaves nothing"},
		{"n\n1", "", -1, "--skip-lines cannot be -1"},
		{"a\nb\nsep=;\nn;note\n1;\"a\nb\"\nx;c", "", 2, `in:7: column "n"`},
		{"a\nb\nn\n1\n13", "", 2, "in:5: "},
		{"a\n{\"n\":1}\n{\"n\":\"x\"}", "", 1, `in:3: column "n"`},
		{"n,Owner ID\n1,2", "", 0, "pass --ignore 'Owner ID'"},
		{`{"n":1,"owner":2}`, "", 0, "pass --ignore 'owner'"},
		{"n,\n1,2", "", 0, "--ignore ''"},
		{"n,note,x\n1,a,b", "x,nots", 0, `in:1: --ignore names "nots"`},
		{`{"n":1,"note":"a"}`, "nots", 0, `--ignore names "nots"`},
		{"n,note\n1,a", "n", 0, "take it out of --ignore"},
		{`{"n":1}`, "n", 0, "take it out of --ignore"},
	} {
		_, err := r.load("plain", c.data, load.Dialect{SkipLines: c.skip, Ignore: strings.Fields(c.ignore)}, load.Options{})
		r.expectError(err, c.want)
	}
	r.expect("0", "SELECT count(*) FROM queue.plain")
}

func TestExponentsAreTakenWhereExact(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ column, cell, decimal, stored, refusal string }{
		{"exact", "7.25E+00", "", "7.25", ""},
		{"exact", "-1.234e-03", "", "-0.001234", ""},
		{"exact", "7,25E+00", "comma", "7.25", ""},
		{"price", "7.250000E+00", "", "7.25", ""},
		{"big", "1.20E+02", "point", "120", ""},
		{"big", "0.00E+00", "", "0", ""},
		{"big", "1.23456789012345E+14", "", "123456789012345", ""},
		{"big", "1.23457E+17", "", "", "its last digits are not in the file"},
		{"big", "1.23456789012345000E+17", "", "", "its last digits are not in the file"},
		{"exact", "1.25E+03", "", "", "its last digits are not in the file"},
		{"big", "7.25E+00", "", "", "a whole number"},
		{"price", "7.255E+00", "", "", "2 after it"},
		{"exact", "7,25E+00", "", "", "--decimal"},
		{"exact", "7.25E+00", "comma", "", "decimal comma"},
		{"exact", "1.2.3E+00", "", "", "expected a number"},
		{"exact", "1E-99999999999", "", "", "expected a number"},
	} {
		_, err := r.load("typed", "seq;"+c.column+"\n1;"+c.cell, load.Dialect{Decimal: c.decimal}, load.Options{})
		if c.refusal != "" {
			r.expectError(err, c.refusal)
			continue
		}
		r.Must(err)
		r.expect(c.stored, fmt.Sprintf("SELECT %q FROM queue.typed", c.column))
		r.Exec("DELETE FROM queue.typed")
	}
}
