//go:build unix

package dev

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// supervised starts a script, and waits for its first line of output. wait
// returns its exit code.
func supervised(t *testing.T, script string) (dir string, signals chan os.Signal, wait func() int) {
	t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { out.Close() })
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Dir, cmd.Stdout = t.TempDir(), in
	signals = make(chan os.Signal, 4)
	codes := make(chan int, 1)
	go func() {
		defer in.Close()
		code, err := supervise(cmd, signals)
		if err != nil {
			t.Error(err)
		}
		codes <- code
	}()
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil && err != io.EOF {
		t.Fatal(err)
	}
	return cmd.Dir, signals, func() int { return <-codes }
}

func TestExitCodeIsPassedOn(t *testing.T) {
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "kill -KILL $$": 137} {
		if _, _, wait := supervised(t, script); wait() != want {
			t.Errorf("%q did not give %d", script, want)
		}
	}
}

// slowWorker takes a while to drain, so that a supervisor that does not wait is caught.
const slowWorker = `(trap 'sleep 0.2; touch drained; exit' TERM; touch ready; echo; while :; do sleep 0.05; done) 2>/dev/null`

func TestWorkerBehindAWrapperDrains(t *testing.T) {
	dir, signals, wait := supervised(t, slowWorker+" & wait")
	signals <- syscall.SIGTERM
	if code := wait(); code != 143 {
		t.Errorf("exit code %d, want the wrapper's 143", code)
	}
	if _, err := os.Stat(filepath.Join(dir, "drained")); err != nil {
		t.Error(err)
	}
}

func TestWhatTheCommandLeavesRunningIsStopped(t *testing.T) {
	dir, _, wait := supervised(t, slowWorker+" & until [ -e ready ]; do sleep 0.01; done; exit 3")
	if code := wait(); code != 3 {
		t.Errorf("exit code %d, want 3", code)
	}
	if _, err := os.Stat(filepath.Join(dir, "drained")); err != nil {
		t.Error(err)
	}
}

func TestInsistingKills(t *testing.T) {
	_, signals, wait := supervised(t, `trap '' INT TERM; echo; sleep 600`)
	go func() {
		for {
			select {
			case signals <- os.Interrupt:
			case <-t.Context().Done():
				return
			}
		}
	}()
	if code := wait(); code != 137 {
		t.Errorf("exit code %d, want 137", code)
	}
}

func TestCopiesOfASignalCountOnce(t *testing.T) {
	var p presses
	start := time.Now()
	if !p.add(start) || p.add(start.Add(time.Millisecond)) || !p.add(start.Add(echo)) || p.count != 2 {
		t.Errorf("count = %d, want 2, with the copy refused", p.count)
	}
}
