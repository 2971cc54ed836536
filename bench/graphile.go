package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"sync"
)

var hasNode = sync.OnceValue(func() bool {
	const check = `const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 22 || a == 22 && b >= 18 ? 0 : 1)`
	ok := os.Getenv(orderVariable) != "" || exec.Command("node", "-e", check).Run() == nil // whoever gave the order has looked
	if !ok {
		log.Print("graphile-worker is left out: it needs Node 22.18 or later on the PATH")
	}
	return ok
})

// graphileContenders use its local queue and batched completion: as its own figures were made, and with a larger queue.
func graphileContenders(job func(*lab) []int) []contender {
	if !hasNode() {
		return nil
	}
	return []contender{{"graphile-worker", graphile(500, job)}, {"graphile-worker, queue of 2,000", graphile(drainSlots, job)}}
}

// These give what graphile/run.js takes: a backlog and, for a pipeline, its callers, milliseconds and bound.
func drainGraphile(l *lab) []int { return []int{l.size(450_000)} }

func pipelineGraphile(l *lab) []int {
	return []int{0, pipelineCallers, int(l.span(pipelineFor).Milliseconds()), pipelineBacklog}
}

func graphile(localQueue int, job func(*lab) []int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if _, err := os.Stat("graphile/node_modules"); err != nil {
			install := exec.CommandContext(ctx, "npm", "install", "--no-package-lock", "--ignore-scripts")
			install.Dir = "graphile"
			if out, err := install.CombinedOutput(); err != nil {
				return nil, fmt.Errorf("npm install: %w\n%s", err, out)
			}
		}
		database, err := url.Parse(l.URL)
		if err != nil {
			return nil, err
		}
		database.Path = "/" + l.Database
		node := exec.CommandContext(ctx, "node", "graphile/run.js", fmt.Sprint(localQueue))
		for _, number := range job(l) {
			node.Args = append(node.Args, fmt.Sprint(number))
		}
		node.Env, node.Stderr = append(os.Environ(), "DATABASE_URL="+database.String()), os.Stderr
		in, inErr := node.StdinPipe()
		out, outErr := node.StdoutPipe()
		if err := cmp.Or(inErr, outErr, node.Start()); err != nil {
			return nil, err
		}
		defer func() { _, _ = node.Process.Kill(), node.Wait() }()
		lines := bufio.NewReader(out)
		if _, err := lines.ReadString('\n'); err != nil {
			return nil, err
		}
		l.worker = node.Process.Pid
		figures, err := l.counted(ctx, func() (n int, err error) {
			if _, err = fmt.Fprintln(in); err == nil {
				_, err = fmt.Fscan(lines, &n)
			}
			return n, err
		})
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM graphile_worker.jobs"))
	}
}
