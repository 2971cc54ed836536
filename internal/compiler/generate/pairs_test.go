package generate_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// features are the options, each with whatever it cannot be declared without.
var features = map[string]string{
	"max_attempts":       "max_attempts = 2",
	"expire_after":       "expire_after = '1h'",
	"timeout":            "timeout = 'none'",
	"lease":              "lease = '10s'",
	"backoff":            "backoff = '60ms'",
	"concurrency":        "concurrency = 1",
	"retain":             "retain = '1h'",
	"at_most_once":       "delivery = 'at_most_once'",
	"transactional":      "delivery = 'transactional'",
	"cancel_unless":      "cancel_unless = 'n <> 4'",
	"batch":              "batch = 3; batch_wait = '20ms'",
	"rate":               "rate = '200/s'",
	"global_concurrency": "global_concurrency = 2",
	"key_concurrency":    "key = 'k'; key_concurrency = 2",
	"key_rate":           "key = 'k'; key_rate = '200/s'",
	"ordered":            "key = 'k'; ordered = true",
	"fair":               "key = 'k'; fair = true",
	"limited_by":         "limited_by = 'provider, per_source cost n'",
	"on_dead":            "key = 'k'; ordered = true; on_dead = 'continue'",
	"priorities":         "priorities = 3",
	"unique":             "UNIQUE",
	"replace":            "UNIQUE; on_duplicate = 'replace'",
	"unique_while":       "UNIQUE; unique_while = 'retained'",
	"unique_per":         "UNIQUE; unique_per = '1h'; retain = '1h'",
	"secret":             "secret = 'token'",
	"missed":             "cron = '0 0 29 2 *'; missed = 'each up to 2'",
	"cron":               "cron = '0 0 29 2 *'; time_zone = 'Europe/Paris'",
	"result":             "result = 'queue.answer'; retain = '1h'",
	"result alone":       "result = 'queue.answer'; on_finish = 'sink'",
	"on_finish":          "on_finish = 'sink'",
	"on_failure":         "on_failure = 'failure'",
	"metadata":           "metadata = true",
	"retain_dead":        "retain_dead = '2h'",
	"retain_cancelled":   "retain_cancelled = '2h'",
	"groups":             "groups = true",
	"trace":              "trace = true",
	"workflow":           "steps = 'work transactional'; signals = 'go'; children = 'kid'",
	"checkpoint":         "checkpoint = 'queue.answer'",
	"shards":             "shards = 3",
}

const sharedDeclarations = `
CREATE TYPE queue.answer AS (twice bigint);
CREATE TABLE queue.provider () WITH (kind = 'limit', global_concurrency = 50);
CREATE TABLE queue.per_source (source text NOT NULL) WITH (kind = 'limit', rate = '2000/s');
CREATE TABLE queue.answered () WITH (result = 'queue.answer', retain = '1h');
CREATE TABLE queue.sink (source text NOT NULL, n bigint NOT NULL, twice bigint, final_state text) WITH (metadata = true);
CREATE TABLE queue.kid ();
CREATE TABLE queue.failure (source text NOT NULL, n bigint NOT NULL, final_error text NOT NULL) WITH (metadata = true);
`

// mix is a queue with some of the features.
type mix struct {
	Index    int
	features []string
}

func (m mix) settings() map[string]bool {
	settings := map[string]bool{}
	for _, feature := range m.features {
		for setting := range strings.SplitSeq(features[feature], "; ") {
			settings[setting] = true
		}
	}
	return settings
}

// Has reports whether a setting begins so.
func (m mix) Has(prefix string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.settings())), func(s string) bool { return strings.HasPrefix(s, prefix) })
}

func (m mix) declaration() string {
	settings, unique := m.settings(), ""
	if settings["UNIQUE"] && m.Has("shards") && m.Has("key") {
		unique = ", UNIQUE (n, k)"
	} else if settings["UNIQUE"] {
		unique = ", UNIQUE (n)"
	}
	delete(settings, "UNIQUE")
	with := strings.Join(slices.Sorted(maps.Keys(settings)), ", ")
	if with != "" {
		with = " WITH (" + with + ")"
	}
	return fmt.Sprintf("CREATE TABLE queue.mix%d (source text NOT NULL DEFAULT 'mix%[1]d', k int NOT NULL DEFAULT 0, n bigint NOT NULL DEFAULT 0, token text%s)%s;\n", m.Index, unique, with)
}

func refusal(names ...string) error {
	_, err := check.SQL("queue", sharedDeclarations+mix{features: names}.declaration())
	return err
}

// Each pair of features is refused for the reason in refused.txt, or is in a
// queue that is generated, compiled, migrated and worked, with the least privileges.
func TestEveryPairOfOptions(t *testing.T) {
	t.Parallel()
	names := slices.Sorted(maps.Keys(features))
	var refused strings.Builder
	var open [][2]string
	clash := map[[2]string]bool{}
	for i, a := range names {
		must(t, refusal(a))
		for _, b := range names[i+1:] {
			if err := refusal(a, b); err != nil {
				_, reason, _ := strings.Cut(err.Error(), "queue.mix0: ")
				reason, _, _ = strings.Cut(reason, "\n")
				fmt.Fprintf(&refused, "%s + %s: %s\n", a, b, reason)
				clash[[2]string{a, b}], clash[[2]string{b, a}] = true, true
			} else {
				open = append(open, [2]string{a, b})
			}
		}
	}
	golden(t, filepath.Join("testdata", "pairs", "refused.txt"), refused.String())

	// Each queue starts from a pair that none has yet, and takes about half of the rest.
	var mixes []mix
	declarations := sharedDeclarations
	for random := rand.New(rand.NewPCG(1, 1)); len(open) > 0; {
		m := mix{Index: len(mixes), features: slices.Clone(open[0][:])}
		for _, i := range random.Perm(len(names)) {
			if random.IntN(2) == 0 && !slices.ContainsFunc(m.features, func(f string) bool { return clash[[2]string{f, names[i]}] }) {
				m.features = append(m.features, names[i])
			}
		}
		open = slices.DeleteFunc(open, func(p [2]string) bool { return slices.Contains(m.features, p[0]) && slices.Contains(m.features, p[1]) })
		mixes, declarations = append(mixes, m), declarations+m.declaration()
	}
	t.Logf("%d queues", len(mixes))

	dir, _ := newProject(t, declarations)
	mustRun(t, dir, generate.Options{})
	must(t, os.CopyFS(filepath.Join(dir, "kit"), os.DirFS(filepath.Join("testdata", "works", "kit"))))
	var program strings.Builder
	must(t, template.Must(template.ParseFiles(filepath.Join("testdata", "pairs", "main.go.tmpl"))).Execute(&program, mixes))
	write(t, filepath.Join(dir, "main.go"), program.String())
	url := pgtest.Sharded(t)
	producer, worker, operator := newRole(t, url), newRole(t, url), newRole(t, url)
	schema, err := check.SQL("queue", declarations)
	must(t, err)
	write(t, filepath.Join(dir, "grants.sql"), layout.ProducerGrants(schema, producer)+layout.WorkerGrants(schema, worker)+layout.OperatorGrants(schema, operator))
	stdout, stderr, err := usertest.Go(t, dir, []string{"DATABASE_URL=" + url}, "run", ".", producer, worker, operator)
	if err != nil || strings.Count(stdout, "works\n") != len(mixes) {
		t.Fatalf("%v\n%s\n%s\n%s", err, stdout, stderr, declarations)
	}
}

func newRole(t *testing.T, url string) string {
	admin, role := pgtest.Connect(t, url), fmt.Sprintf("qgen_test_%x", rand.Uint64())
	plantest.Exec(t, admin, "CREATE ROLE "+role+" LOGIN; GRANT "+role+" TO CURRENT_USER")
	t.Cleanup(func() {
		_, err := admin.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role)
		must(t, err)
	})
	return role
}
