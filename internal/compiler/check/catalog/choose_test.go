package catalog

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// Every use must be refused by both qgen and the server, or have the same type
// in both.
func TestChooseAgreesWithTheServer(t *testing.T) {
	var types []Type
	for name := range strings.FieldsSeq(`unknown int2 int4 int8 float4 float8 numeric text varchar bpchar bool bytea
		uuid date time timestamp timestamptz interval json jsonb inet cidr _int4 _int8 _text _varchar`) {
		types = append(types, Named(name))
	}
	null := func(t Type) string { return strings.TrimSuffix("NULL::"+t.String(), "::unknown") }
	var uses, want []string
	expect := func(sql string, result Type, ok bool) {
		uses, want = append(uses, sql), append(want, "refused")
		if ok {
			want[len(want)-1] = map[bool]string{true: "_"}[result.Array] + result.Name
		}
	}
	for _, a := range types {
		for _, name := range strings.Fields("abs length lower round cardinality to_jsonb isfinite host md5 octet_length") {
			call, err := Choose(Function(name), []Type{a}, false)
			expect(fmt.Sprintf("%s(%s)", name, null(a)), call.Returns, err == nil)
		}
		for _, b := range types {
			if a == Unknown && b == Unknown {
				continue
			}
			for _, op := range strings.Fields("= < + - * || ~~ @> ->") {
				call, err := Choose(Operator(op), []Type{a, b}, true)
				expect(fmt.Sprintf("%s %s %s", null(a), op, null(b)), call.Returns, err == nil)
			}
			for _, name := range strings.Fields("date_trunc array_append mod") {
				call, err := Choose(Function(name), []Type{a, b}, false)
				expect(fmt.Sprintf("%s(%s, %s)", name, null(a), null(b)), call.Returns, err == nil)
			}
			common, ok := Common([]Type{a, b})
			expect(fmt.Sprintf("COALESCE(%s, %s)", null(a), null(b)), common, ok)
			if context, _ := Cast(a, b); b != Unknown {
				expect(fmt.Sprintf("%s::%s", null(a), b), b, context != Never)
			}
		}
	}

	pool := pgtest.Pool(t)
	if _, err := pool.Exec(t.Context(), `
		CREATE FUNCTION type_of(use text, OUT result text) LANGUAGE plpgsql AS $$ BEGIN
			EXECUTE format('SELECT typname FROM pg_type WHERE oid = pg_typeof(%s)', use) INTO result;
		EXCEPTION WHEN OTHERS THEN result := 'refused'; END $$`); err != nil {
		t.Fatal(err)
	}
	rows, _ := pool.Query(t.Context(), "SELECT type_of(use) FROM unnest($1::text[]) WITH ORDINALITY u (use, n) ORDER BY n", uses)
	server, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatal(err)
	}
	// A declaration has to work on every version, so qgen refuses the casts that PostgreSQL 18 added.
	added := regexp.MustCompile(`^NULL::((smallint|integer|bigint)::bytea|bytea::(smallint|integer|bigint))$`)
	for i, use := range uses {
		if server[i] != want[i] && (want[i] != "refused" || !added.MatchString(use)) {
			t.Errorf("%s: the server says %s, and qgen %s", use, server[i], want[i])
		}
	}
}
