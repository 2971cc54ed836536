package cli

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/qgen-go/qgen/internal/plan/plantest"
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
