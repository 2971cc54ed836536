package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

func TestEveryTypeAloneAndInAnArray(t *testing.T) {
	r := newRig(t)
	for _, c := range [][3]string{
		{"small", `-32768`, "-32768"}, {"medium", `1e3`, "1000"}, {"big", `9007199254740993`, "9007199254740993"},
		{"single", `1.5`, "1.5"}, {"double", `1e-300`, "1e-300"}, {"exact", `0.12345678901234567890123`, "0.12345678901234567890123"},
		{"words", `" a'\"\\{,} "`, ` a'"\{,} `}, {"words", `"NULL"`, "NULL"}, {"words", `""`, ""}, {"short", `"ééééé"`, "ééééé"},
		{"flag", `true`, "t"}, {"blob", `"\\x00ff"`, `\x00ff`},
		{"key", `"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"`, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"day", `"2030-01-02"`, "2030-01-02"}, {"clock", `"12:30 AM"`, "00:30"},
		{"wall", `"2030-01-02T03:00:00+01:00"`, "2030-01-02 02:00"}, {"moment", `"2030-01-02T03:04:05.123456789Z"`, "2030-01-02 03:04:05.123456+00"},
		{"span", `"1h30m"`, "90 minutes"}, {"doc", `{"a": [1,  null]}`, `{"a": [1,  null]}`}, {"tree", `"x"`, `"x"`},
		{"tree", `[9007199254740993]`, `[9007199254740993]`}, {"host", `"::1"`, "::1"}, {"net", `"10.0.0.0/8"`, "10.0.0.0/8"},
		{"tone", `"it's \"odd\", {no}\\"`, `it's "odd", {no}\`}, {"amount", `12`, "12"},
	} {
		name, want := c[0], sqltext.String(c[2])
		r.enqueue("typed", fmt.Sprintf(`{"seq": 1, %q: %s, "%[1]ss": [%[2]s]}`, name, c[1]))
		r.Exec(fmt.Sprintf(`INSERT INTO queue.typed (seq, %q, "%[1]ss"[1]) VALUES (2, %s, %[2]s)`, name, want))
		r.expect("1", fmt.Sprintf(`SELECT count(DISTINCT (%q, "%[1]ss")::text) FROM queue.typed`, name))
		r.Exec("DELETE FROM queue.typed")
	}
}

func TestCellsAreNeverGuessed(t *testing.T) {
	r := newRig(t)
	var none load.Dialect
	comma, point, berlin := load.Dialect{Decimal: "comma"}, load.Dialect{Decimal: "point"}, load.Dialect{TimeZone: "Europe/Berlin", DateOrder: "dmy"}
	for _, c := range []struct {
		column, cell    string
		dialect         load.Dialect
		stored, refusal string
	}{
		{"big", " +12 ", none, "12", ""},
		{"big", "1.2E+11", none, "", "loses digits"},
		{"words", "1,23457E+11", none, "", "loses digits"},
		{"words", "#REF!", none, "", "mend the formula"},
		{"words", " 007 ", none, " 007 ", ""},
		{"big", "1.000", none, "", "--decimal"},
		{"big", "1.000", comma, "1000", ""},
		{"big", "NULL", none, "", "--null 'NULL'"},
		{"small", "32768", none, "", "to 32767"},
		{"exact", "1,5", none, "", "--decimal"},
		{"exact", "1.234", none, "", "--decimal"},
		{"exact", "1.234", point, "1.234", ""},
		{"exact", "-1\u00a0234,50", comma, "-1234.50", ""},
		{"exact", "1,234.5", point, "1234.5", ""},
		{"exact", "1,23", point, "", "decimal point"},
		{"exact", "12.5", comma, "", "decimal comma"},
		{"exact", "$5", none, "", "no currency"},
		{"double", "1,5E+3", comma, "1500", ""},
		{"price", "1.2345", none, "", "2 after it"},
		{"short", "abcde ", none, "", "6 characters"},
		{"code", "a ", none, "", "trailing space"},
		{"flag", "FALSE", none, "false", ""},
		{"tone", "Festive", none, "", `did you mean "festive"`},
		{"blob", "AAEC", none, "", "hexadecimal"},
		{"span", "90", none, "", "no unit"},
		{"day", "01/02/2030", none, "", "--date-order"},
		{"day", "01/02/2030", load.Dialect{DateOrder: "mdy"}, "2030-01-02", ""},
		{"day", "01.02.2030 00:00", berlin, "2030-02-01", ""},
		{"day", "2030-02-30", none, "", "no such date"},
		{"day", "2030-02-01 10:00", none, "", "would be lost"},
		{"day", "45000", none, "", "bare number"},
		{"day", "1/2/30", none, "", "expected the form"},
		{"day", "6-May-2030", none, "2030-05-06", ""},
		{"wall", "June 7, 2030 12:05 pm", none, "2030-06-07 12:05:00", ""},
		{"moment", "2030-02-01 10:00", none, "", "--time-zone"},
		{"wall", "1.7.2030 1:00 PM", berlin, "2030-07-01 11:00:00", ""},
		{"moment", "2030-03-31 02:30", berlin, "", "skip or repeat"},
		{"moment", "2030-10-27 02:30", berlin, "", "skip or repeat"},
		{"bigs", "[1, 2]", none, "{1,2}", ""},
		{"bigs", "1,2", none, "", "JSON array"},
		{"bigs", "[1, null]", none, "", "element 2"},
		{"bigs", "[1.2345678901234568e18]", none, "", "may have been rounded"},
		{"wordss", `["\ud800"]`, none, "", "surrogate"},
		{"wordss", `["\u0000"]`, none, "", "NUL"},
		{"tree", `{"a":"\u0000"}`, none, "", "cannot store"},
		{"tree", `{a}`, none, "", "invalid character"},
		{"amount", "13", none, "", "CHECK ((VALUE <> 13))"},
		{"amounts", "[1, 13]", none, "", "CHECK ((VALUE <> 13))"},
	} {
		_, err := r.load("typed", "seq;"+c.column+"\n1;\""+strings.ReplaceAll(c.cell, `"`, `""`)+`"`, c.dialect, load.Options{})
		if c.refusal != "" {
			r.expectError(err, fmt.Sprintf("in:2: column %q: ", c.column), c.refusal)
			continue
		}
		r.Must(err)
		r.expect(c.stored, fmt.Sprintf("SELECT %q FROM queue.typed", c.column))
		r.Exec("DELETE FROM queue.typed")
	}
}
