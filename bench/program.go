package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
)

// countedProgram is counted for a program in another language. That prints a line
// when it is ready, does its work when it is sent one, and then prints its count.
func (l *lab) countedProgram(ctx context.Context, program *exec.Cmd) (figures []figure, n int, err error) {
	database, err := url.Parse(l.URL)
	if err != nil {
		return nil, 0, err
	}
	database.Path = "/" + l.Database
	program.Env, program.Stderr = append(os.Environ(), "DATABASE_URL="+database.String()), os.Stderr
	in, inErr := program.StdinPipe()
	out, outErr := program.StdoutPipe()
	if err := cmp.Or(inErr, outErr, program.Start()); err != nil {
		return nil, 0, err
	}
	defer func() { _, _ = program.Process.Kill(), program.Wait() }()
	lines := bufio.NewReader(out)
	if _, err := lines.ReadString('\n'); err != nil {
		return nil, 0, err
	}
	l.worker = program.Process.Pid
	figures, err = l.counted(ctx, func() (_ int, err error) {
		if _, err = fmt.Fprintln(in); err == nil {
			_, err = fmt.Fscan(lines, &n)
		}
		return n, err
	})
	return figures, n, err
}
