package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestEnqueueCommand(t *testing.T) {
	url := migrated.URL(t)
	pool := pgtest.Connect(t, url)
	file := filepath.Join(t.TempDir(), "two.CSV")
	if err := os.WriteFile(file, []byte("N;Note\r\n1;a\r\n1;b\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ args, stdin, want string }{
		{`plain --data {"n":1}`, "", "Enqueued 1 message in plain, with id 1."},
		{`plain FILE`, "y\n", "would enqueue 2 messages in plain, and there is no terminal to ask on; pass --yes"},
		{`plain -`, "n\n1\n2\n", "standard input holds them"},
		{`plain FILE --yes`, "", "Enqueued 2 messages in plain, with ids from 2 to 3."},
		{`plain --json --delay 1d`, `{"n":1}`, `{"namespace":"queue","queue":"plain","enqueued":1,"duplicates":0,"first_id":4,"last_id":4,"dry_run":false}`},
		{`plain --at 2100-01-01 --time-zone UTC`, "n\n1", "with id 5."},
		{`plain FILE --dry-run --json`, "", `"enqueued":2,"duplicates":0,"first_id":null,"last_id":null,"dry_run":true}`},
		{`plain`, "[]", "Enqueued 0 messages in plain."},
		{`single FILE --dry-run`, "", "Would enqueue 1 message in single. Would skip 1 duplicate."},
		{`latest FILE -y`, "", "Replaced 1 earlier message with the same key."},
		{`plain FILE --format json`, "", "two.CSV:1: it is not valid JSON"},
		{`plain --data {"n":"x"}`, "", `--data:1: column "n"`},
		{`plain FILE --data {}`, "", "not both"},
		{`plain {"n":1}`, "", "put --data before it"},
		{`plain FILE --delay soon`, "", `--delay cannot be "soon"`},
		{`plain FILE --at 2100-01-01`, "", "--time-zone"},
		{`plain FILE --priority 0`, "", "no priority 0"},
		{`member --group 0`, "n\n1", "--group cannot be 0"},
		{`member --group 7`, "[]", "queue.member has no open group 7"},
		{`member --skip-lines 1 --ignore a,b --ignore c --dry-run`, "Title\nn,a,b,c\n1,2,3,4", "Would enqueue 1 message in member."},
		{`plian FILE`, "", `did you mean "plain"`},
	} {
		args := []string{"--database-url", url}
		for _, arg := range strings.Fields(c.args) {
			args = append(args, strings.ReplaceAll(arg, "FILE", file))
		}
		var out strings.Builder
		cmd := enqueueCommand()
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetArgs(args)
		cmd.SetIn(strings.NewReader(c.stdin))
		cmd.SetOut(&out)
		report(&out, cmd.ExecuteContext(t.Context()))
		if unspaced := strings.NewReplacer(" ", "", "\n", "").Replace; !strings.Contains(unspaced(out.String()), unspaced(c.want)) {
			t.Errorf("qgen enqueue %s\n got %s\nwant %s", c.args, &out, c.want)
		}
	}
	var all, delayed int
	err := pool.QueryRow(t.Context(), "SELECT count(*), count(*) FILTER (WHERE q_due_at > now() + '23h') FROM queue.plain").Scan(&all, &delayed)
	if err != nil || all != 5 || delayed != 2 {
		t.Errorf("%d messages, %d of them delayed: %v", all, delayed, err)
	}
}

func TestEnqueueProgressIsSpacedOut(t *testing.T) {
	var out strings.Builder
	p := enqueueProgress{out: &out, total: 200}
	p.sent(50)
	p.told = time.Now().Add(time.Hour)
	p.sent(100)
	if want := "sent 25% of 200 messages; none is enqueued until all are\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
