package generate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

const twoQueues = `
-- One email.
CREATE TABLE queue.mail (
    address text NOT NULL -- Where it goes.
);
CREATE TABLE queue.sms (n int);
`

func newProject(t testing.TB, declarations string) (dir, schema string) {
	dir = usertest.NewModule(t)
	schema = filepath.Join(dir, "schema", "queues.sql")
	write(t, schema, declarations)
	return dir, schema
}

func TestOutputDependsOnTheDeclarationsAlone(t *testing.T) {
	t.Parallel()
	clean, _ := newProject(t, twoQueues)
	mustRun(t, clean, generate.Options{})
	mail, sms, _ := strings.Cut(twoQueues, "CREATE TABLE queue.sms")
	saved, _ := newProject(t, "\ufeff"+strings.ReplaceAll(mail, "\n", "\r\n"))
	write(t, filepath.Join(saved, "schema", "a", "FIRST.SQL"), "create table QUEUE.SMS"+sms)
	mustRun(t, saved, generate.Options{})
	for _, folder := range []string{"gen", "queries"} {
		same(t, folder, tree(t, filepath.Join(clean, folder)), tree(t, filepath.Join(saved, folder)))
	}
	if code := read(t, clean, "gen", "mail.gen.go"); !strings.Contains(code, "// One email.") || !strings.Contains(code, "// Where it goes.") {
		t.Errorf("the comments are missing from:\n%s", code)
	}
}

func TestCheckNamesStaleFilesAndWritesNothing(t *testing.T) {
	t.Parallel()
	dir, schema := newProject(t, twoQueues)
	mustRun(t, dir, generate.Options{})
	for name, content := range tree(t, dir) { // as git checks them out on Windows
		write(t, filepath.Join(dir, name), strings.ReplaceAll(content, "\n", "\r\n"))
	}
	same(t, "stale after a change of line endings", nil, mustRun(t, dir, generate.Options{Check: true}))

	write(t, schema, strings.Replace(twoQueues, "One email", "A letter", 1))
	must(t, os.Remove(filepath.Join(dir, "gen", "worker.go")))
	before := tree(t, dir)
	same(t, "stale", []string{"gen/mail.gen.go", "gen/worker.go"}, mustRun(t, dir, generate.Options{Check: true}))
	same(t, "the files", before, tree(t, dir))
}

func TestDroppedQueueLeavesOnlyItsMigrations(t *testing.T) {
	t.Parallel()
	dir, schema := newProject(t, twoQueues)
	write(t, filepath.Join(dir, "gen", "mine.go"), "package gen\n")
	mustRun(t, dir, generate.Options{})
	write(t, schema, "CREATE TABLE queue.sms (n int);")
	var options generate.Options
	options.Confirm.Breaking = []string{"mail"}
	result, err := run(t, dir, options)
	must(t, err)
	if lines := result.Lines(); !slices.Contains(lines, "removed gen/mail.gen.go") || !slices.Contains(lines, "updated gen/client.go") {
		t.Errorf("it says %q", lines)
	}
	for name := range tree(t, dir) {
		if strings.Contains(name, "mail") && !strings.Contains(name, "migrations") {
			t.Errorf("%s is still there", name)
		}
	}
	same(t, "the user's file", "package gen\n", read(t, dir, "gen", "mine.go"))
}

func TestFailedWriteIsUndone(t *testing.T) {
	t.Parallel()
	dir, schema := newProject(t, twoQueues)
	mustRun(t, dir, generate.Options{})
	write(t, schema, twoQueues+"CREATE TABLE queue.zebra ();")
	write(t, filepath.Join(dir, "queries", "zebra.gen.sql", "in the way"), "")
	before := tree(t, dir)
	if _, err := run(t, dir, generate.Options{}); err == nil || !strings.Contains(err.Error(), "zebra.gen.sql") {
		t.Fatalf("the error is %v", err)
	}
	same(t, "the files", before, tree(t, dir))
}

func TestWrongMessageOrHandlerDoesNotCompile(t *testing.T) {
	t.Parallel()
	dir, _ := newProject(t, twoQueues)
	mustRun(t, dir, generate.Options{})
	write(t, filepath.Join(dir, "wrong.go"), `package user

import (
	"context"

	"example.com/user/gen"
	"github.com/qgen-go/qgen/framework"
)

type texter struct{}

func (texter) HandleMail(context.Context, *framework.Job[gen.SMS]) error { return nil }

var _ = gen.Handlers{Mail: texter{}}
var _, _ = gen.NewClient(nil).Mail.Enqueue(context.Background(), gen.SMSParams{})
`)
	_, stderr, _ := usertest.Go(t, dir, nil, "build", "./...")
	for _, want := range []string{"MailHandler value in struct literal", "MailParams value in argument"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("the compiler does not say %q:\n%s", want, stderr)
		}
	}
}

func TestPlainQueuePaysForNoOtherOption(t *testing.T) {
	t.Parallel()
	alone, _ := newProject(t, twoQueues)
	mustRun(t, alone, generate.Options{})
	beside, _ := newProject(t, twoQueues+sharedDeclarations+
		mix{features: []string{"at_most_once", "ordered", "unique", "cron", "result", "on_finish", "groups", "rate"}}.declaration())
	mustRun(t, beside, generate.Options{})
	statements := read(t, alone, "queries", "mail.gen.sql")
	same(t, "beside a queue with many options", statements, read(t, beside, "queries", "mail.gen.sql"))
	optional := regexp.MustCompile(`q_(claimed|priority|key|stage|deferred|replaced|scheduled_at|result|group|followed|done|unique)\w*`)
	same(t, "what options add", nil, optional.FindAllString(statements+read(t, alone, "gen", "schema.sql"), -1))
}

func BenchmarkGenerate(b *testing.B) {
	for _, queues := range []int{30, 100, 300} {
		b.Run(fmt.Sprint(queues, " queues"), func(b *testing.B) {
			var declarations strings.Builder
			for i := range queues {
				fmt.Fprintf(&declarations, `CREATE TYPE queue.tone%[1]d AS ENUM ('a', 'b');
					CREATE TABLE queue.job%[1]d (id bigint NOT NULL CHECK (id > 0), tone queue.tone%[1]d DEFAULT 'a', note text, at timestamptz, doc jsonb) WITH (retain = '1h');`, i)
			}
			for b.Loop() {
				dir, _ := newProject(b, declarations.String())
				mustRun(b, dir, generate.Options{})
			}
		})
	}
}
