package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// typedIn returns a terminal at which text has been typed.
func typedIn(t *testing.T, text string) *os.File {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { _ = keyboard.Close() })
	must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", n), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() { _ = terminal.Close() })
	_, err = keyboard.WriteString(text)
	must(err)
	return terminal
}

func TestConfirmation(t *testing.T) {
	d := newDesk(t)
	d.sql("INSERT INTO queue.mail (n, q_state) VALUES (1, 'unknown'), (2, 'dead'), (3, 'dead')")
	for _, refusal := range []string{"\n", "no\n", "\x04"} {
		d.stdin = typedIn(t, refusal)
		d.expect("retry mail --state unknown", 1, "would have it again", "Retry 1 unknown message in mail? [y/N]", "nothing was changed")
	}
	d.stdin = typedIn(t, "Y\n")
	d.expect("purge mail --state dead,running", 0, "Delete 2 dead messages in mail for good?", "Deleted 2 messages")
	plantest.Expect(t, d.pool, "SELECT q_state::text FROM queue.mail", "unknown")
}

func TestAConfirmedActionTakesOnlyWhatWasCounted(t *testing.T) {
	const failsAgain = "q_finished_at = clock_timestamp() WHERE n = 1"
	for _, c := range []struct {
		line, meanwhile string
		code            int
		says, untouched string
	}{
		{"purge mail --state unknown", "q_state = 'unknown', q_finished_at = clock_timestamp() WHERE n = 2", 0, "Deleted 1 message in", "234"},
		{"mark-done mail --state unknown", "q_state = 'unknown', q_finished_at = now() - interval '1 minute' WHERE n = 2", 0, "Marked 1 message as", "234"},
		{"retry mail --state unknown", failsAgain, 0, "Left 1 message that had run or changed since", "1234"},
		{"purge mail --state delayed", "q_token = NULL, q_due_at = 'infinity' WHERE n = 2", 0, "Deleted 1 message in", "124"},
		{"cancel mail --state running", "q_token = 1 WHERE n = 4", 0, "Asked 1 running", "134"},
		{"purge mail --state unknown,ready", "q_state = 'queued', q_finished_at = NULL WHERE n = 1", 0, "Left 1 message", "123"},
		{"cancel mail --state queued", "q_token = 1 WHERE n = 4", 0, "Asked 2 running", "1"},
		{"purge mail --state queued --where n=4", "q_token = 1 WHERE n = 4", 1, "message 4 is running", "1234"},
	} {
		t.Run(c.line, func(t *testing.T) {
			d := newDesk(t)
			d.sql(`INSERT INTO queue.mail (n, q_state, q_token, q_due_at, q_finished_at) VALUES
				(1, 'unknown', NULL, now(), now()), (2, 'queued', 1, now(), NULL), (3, 'queued', NULL, 'infinity', NULL), (4, 'queued', NULL, now(), NULL)`)
			d.stdin = typedIn(t, "y\n")
			out := &watched{cue: "[y/N]", then: func() {
				d.sql("UPDATE queue.mail SET " + c.meanwhile + "; CREATE TABLE seen AS SELECT m::text AS whole FROM queue.mail AS m")
			}}
			if code := d.run(t.Context(), c.line, out, out); code != c.code || !strings.Contains(out.text.String(), c.says) {
				t.Errorf("exit code %d\n%s", code, &out.text)
			}
			plantest.Expect(t, d.pool, "SELECT coalesce(string_agg(n::text, '' ORDER BY n), '') FROM queue.mail AS m JOIN seen ON whole = m::text", c.untouched)
		})
	}
}
