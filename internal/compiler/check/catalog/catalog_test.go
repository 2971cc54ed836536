package catalog

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

var update = flag.Bool("update", false, "rewrite builtins.txt from the server")

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// curated are the functions that a declaration may call without a namespace.
// All are in PostgreSQL 14.
var curated = strings.Fields(`
	abs cbrt ceil ceiling div exp floor gcd lcm ln log log10 min_scale mod pi pow power random round scale sign sqrt
	trim_scale trunc width_bucket

	ascii bit_length btrim char_length character_length chr concat concat_ws convert_to decode encode format get_bit
	get_byte initcap left length like_escape lower lpad ltrim md5 octet_length overlay position regexp_match
	regexp_replace regexp_split_to_array repeat replace reverse right rpad rtrim sha224 sha256 sha384 sha512
	similar_to_escape split_part starts_with string_to_array strpos substr substring to_char to_hex translate upper

	age clock_timestamp date date_bin date_part date_trunc extract isfinite justify_days justify_hours justify_interval
	make_date make_interval make_time make_timestamp make_timestamptz now statement_timestamp timezone to_date
	to_timestamp transaction_timestamp

	array_append array_cat array_length array_lower array_ndims array_position array_positions array_prepend
	array_remove array_replace array_to_string array_upper cardinality num_nonnulls num_nulls

	json_array_length json_build_array json_build_object json_typeof jsonb_array_length jsonb_build_array
	jsonb_build_object jsonb_exists jsonb_exists_all jsonb_exists_any jsonb_path_exists jsonb_path_match
	jsonb_path_query_array jsonb_path_query_first jsonb_set jsonb_strip_nulls jsonb_typeof to_json to_jsonb

	broadcast family host inet_client_addr inet_same_family masklen netmask network set_masklen

	current_setting gen_random_uuid nextval pg_backend_pid txid_current`)

const query = `
WITH known AS (
    SELECT oid, typname::text FROM pg_type
    WHERE typnamespace = 'pg_catalog'::regnamespace AND ltrim(typname, '_') = ANY (string_to_array(
        'int2 int4 int8 float4 float8 numeric text varchar bpchar bool bytea uuid date time timestamp timestamptz ' ||
        'interval json jsonb inet cidr jsonpath name regclass any anyarray anyelement anyenum anynonarray anycompatible ' ||
        'anycompatiblearray', ' '))
), entry (kind, name, proc, result, params) AS (
    SELECT 'function', proname::text, oid, prorettype, proargtypes::oid[] FROM pg_proc
    WHERE pronamespace = 'pg_catalog'::regnamespace AND proname = ANY ($1) AND prokind = 'f' AND NOT proretset
    UNION ALL
    SELECT 'operator', oprname, oprcode, oprresult, array_remove(ARRAY[oprleft, oprright], 0::oid) FROM pg_operator
    WHERE oprnamespace = 'pg_catalog'::regnamespace
    UNION ALL
    SELECT 'cast', castcontext::text, castfunc, casttarget, ARRAY[castsource] FROM pg_cast WHERE castsource <> casttarget
)
SELECT concat_ws(' ', e.kind, e.name, coalesce(p.provolatile, 'i'), r.typname, coalesce(p.pronargdefaults, 0),
    (SELECT string_agg(k.typname, ' ' ORDER BY a.n) FROM unnest(e.params) WITH ORDINALITY a (oid, n) JOIN known k USING (oid)))
    || CASE WHEN p.provariadic <> 0 THEN '...' ELSE '' END
FROM entry e JOIN known r ON r.oid = e.result LEFT JOIN pg_proc p ON p.oid = e.proc
WHERE e.params <@ ARRAY(SELECT oid FROM known)`

// Later versions add overloads, so the server may have more than the file.
func TestBuiltinsAreTheServers(t *testing.T) {
	pool := pgtest.Pool(t)
	var oldest bool
	if err := pool.QueryRow(t.Context(), "SELECT current_setting('server_version_num')::int < 150000").Scan(&oldest); err != nil {
		t.Fatal(err)
	}
	rows, _ := pool.Query(t.Context(), query, curated)
	server, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(server)
	if *update {
		builtins = strings.Join(server, "\n") + "\n"
		if err := os.WriteFile("builtins.txt", []byte(builtins), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for line := range strings.Lines(builtins) {
		if oldest && strings.HasPrefix(line, "function regexp_replace i text 0 text text text int4") {
			continue // these came with PostgreSQL 15; on 14 the migration of a declaration that uses one fails
		}
		// Some functions that were stable have since been found immutable.
		line = strings.TrimSuffix(line, "\n")
		// PostgreSQL 18 gave one a second parameter, which has a default.
		longer := strings.Replace(line, "jsonb_strip_nulls i jsonb 0 jsonb", "jsonb_strip_nulls i jsonb 1 jsonb bool", 1)
		if !slices.Contains(server, line) && !slices.Contains(server, strings.Replace(line, " s ", " i ", 1)) && !slices.Contains(server, longer) {
			t.Errorf("the server has no %s", line)
		}
	}
	if want := slices.Sorted(slices.Values(curated)); !slices.Equal(Functions(), want) {
		t.Errorf("builtins.txt has the functions\n%v\nwant\n%v", Functions(), want)
	}
}
