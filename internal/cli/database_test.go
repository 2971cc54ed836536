package cli

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestFirstLineNamesWhatIsWrongWithTheURL(t *testing.T) {
	dir := migratable(t)
	c := pgtest.Pool(t).Config().ConnConfig
	// What is not read as a URL would otherwise go to the default host.
	nowhere := t.TempDir()
	t.Setenv("PGHOST", nowhere)
	query := url.Values{"host": {c.Host}, "port": {fmt.Sprint(c.Port)}, "user": {c.User}, "password": {c.Password}}.Encode()
	good, dead := "postgres:///"+c.Database+"?"+query, "://me:s3cret@/db?host="+nowhere
	for given, want := range map[string]string{
		good + "&schema=public":                      `parameter "schema"`,
		good + "&keepalives=1":                       `parameter "keepalives"`,
		good + "&amp;sslmode=disable":                `"amp;sslmode"`,
		good + "&options=-c%20colour%3Dred":          `"colour"`,
		good + "&TimeZone=Mars":                      `"Mars"`,
		good + "&sslmode=required":                   "sslmode is invalid",
		good + "&connect_timeout=5s":                 "connect_timeout",
		good + "&pool_max_conns=many":                "pool_max_conns",
		good + "?sslmode=disable":                    "& between",
		good + "&user=qgen_nobody":                   `"qgen_nobody"`,
		"postgres:///qgen_none?" + query:             `database "qgen_none" does not exist`,
		"postgres://me:1@s3cret@/db?host=" + nowhere: "no such file",
		"postgres" + dead:                            "no such file",
		"jdbc:postgresql" + dead:                     `starts with "jdbc:postgresql://"`,
		"postgresql+psycopg2" + dead:                 `starts with "postgresql+psycopg2://"`,
		`"postgres` + dead + `"`:                     `starts with "\"postgres://"`,
		"psql 'postgres" + dead + "'":                `starts with "psql 'postgres://"`,
		"DATABASE_URL=postgres" + dead:               `starts with "DATABASE_URL=postgres://"`,
		dead[3:]:                                     "does not start with postgres://",
		"Host=db;Username=me;Password=s3cret":        "semicolons",
		"postgres://me:s3cret%@/db?host=" + nowhere:  "percent-encode",
		"postgres://me:1/s3cret@/db?host=" + nowhere: "percent-encode",
	} {
		for _, command := range [][]string{{"status"}, {"migrate", dir}} {
			out := expectOutput(t, 1, "", append(command, "--database-url", given)...)
			first, _, _ := strings.Cut(out, "\n")
			if blamesServer := strings.Contains(first, "is running"); !strings.Contains(first, want) || strings.Contains(out, "s3cret") || blamesServer != (want == "no such file") {
				t.Errorf("qgen %s: want %q on the first line, and no password; got %s", command[0], want, out)
			}
		}
	}
	for _, given := range []string{good, " " + good + "\r\n", "postgresql" + good[len("postgres"):], good + "&search_path=app&pool_max_conns=2"} {
		expectOutput(t, 0, "pending", "migrate", dir, "--status", "--database-url", given)
	}
}

func TestCommandsAreTheSameUnderAnySettings(t *testing.T) {
	t.Parallel()
	base := pgtest.Configured(t, "LATIN1", pgtest.OddSettings...)
	d := deskAt(t, base)
	for i, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		d.url = withParameter(base, "default_query_exec_mode="+mode)
		id := fmt.Sprint(i + 1)
		d.expect("migrate "+fixtureProject, 0, "up to date")
		d.expect(`enqueue typed --data {"seq":1,"words":"café","day":"2030-01-02","span":"-1d2h","double":0.1234567891,"blob":"\\xff"}`, 0)
		d.expect("show typed "+id, 0, "café", "2030-01-02", "-1 days +02:00:00", "0.1234567891", `\xff`)
		d.expect("list typed --where words=café --where day=2030-01-02 --json", 0, `"café"`)
		d.expect(`enqueue plain --data {"n":1,"note":"語"}`, 1, "LATIN1")
		d.expect("list plain --where note=語", 1, "語")
		d.expect("rate paced 1/3s", 0, "1/3s")
		d.expect("pause typed", 0)
		for _, line := range []string{"status", "status typed", "doctor"} {
			if _, out, errs := d.call(t.Context(), line); errs != "" || strings.Contains(out, "could not") || strings.Contains(out, "SQLSTATE") {
				t.Errorf("qgen %s in mode %s: %s%s", line, mode, out, errs)
			}
		}
		d.expect("resume typed", 0)
		d.expect("cancel typed --where words=café --yes", 0, "1 message")
		d.expect("retry typed "+id, 0)
		d.expect("purge typed "+id, 0)
	}
}

// withParameter adds name=value to a connection string in either of its forms.
func withParameter(url, parameter string) string {
	switch {
	case !strings.Contains(url, "://"):
		return url + " " + parameter
	case strings.Contains(url, "?"):
		return url + "&" + parameter
	}
	return url + "?" + parameter
}
