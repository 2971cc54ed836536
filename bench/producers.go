package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	polyglot "github.com/qgen-go/qgen/examples/polyglot/gen"
)

const emailsPerCall = 5000

func producersScenario() scenario {
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	return scenario{"producers", "calls of 5,000 emails of four columns for 10 s, from each language's client", []contender{
		{"qgen", emails(emailsFromGo)},
		{"qgen, TypeScript", emails(emailsFrom("web", "bulk.ts", [][]string{{"npm", "install", "--no-package-lock", "--ignore-scripts"}, {"npx", "tsc"}}, "node", "dist/bulk.js"))},
		{"qgen, Python", emails(emailsFrom("ml", "bulk.py", nil, python, "bulk.py"))},
	}}
}

type enqueuer func(context.Context, *lab) (figures []figure, messages int, err error)

func emails(enqueue enqueuer) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if err := polyglot.Migrate(ctx, l.pool); err != nil {
			return nil, err
		}
		figures, n, err := enqueue(ctx, l)
		return figures, cmp.Or(err, l.expect(ctx, n, "SELECT count(*) FROM queue.send_email"))
	}
}

func emailsFromGo(ctx context.Context, l *lab) (figures []figure, messages int, err error) {
	client := polyglot.NewClient(l.pool)
	figures, err = l.counted(ctx, func() (int, error) {
		calls, err := repeat(1, l.span(enqueueFor), func(call int64) error {
			_, err := client.SendEmail.EnqueueMany(ctx, numbered(int(call)*emailsPerCall, emailsPerCall, func(n int64) polyglot.SendEmailParams {
				return polyglot.SendEmailParams{UserID: n, Recipient: fmt.Sprint("user", n, "@example.com"), Template: polyglot.TemplateDigest, Data: fmt.Appendf(nil, `{"n":%d}`, n)}
			}))
			return err
		})
		messages = calls * emailsPerCall
		return messages, err
	})
	return figures, messages, err
}

// emailsFrom runs a script in a copy of one of the example's folders, after the commands that build it.
func emailsFrom(folder, script string, build [][]string, program ...string) enqueuer {
	return func(ctx context.Context, l *lab) ([]figure, int, error) {
		dir, err := os.MkdirTemp("", "qgen-producers-")
		if err != nil {
			return nil, 0, err
		}
		defer os.RemoveAll(dir)
		names, _ := filepath.Glob(filepath.Join("../examples/polyglot", folder, "*.*"))
		for _, name := range append(names, filepath.Join("producers", script)) {
			content, err := os.ReadFile(name)
			if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, filepath.Base(name)), content, 0o666)); err != nil {
				return nil, 0, err
			}
		}
		in := func(args ...string) *exec.Cmd {
			cmd := exec.CommandContext(ctx, args[0], args[1:]...)
			cmd.Dir = dir
			return cmd
		}
		for _, args := range build {
			if out, err := in(args...).CombinedOutput(); err != nil {
				return nil, 0, fmt.Errorf("%q: %w\n%s", args, err, out)
			}
		}
		return l.countedProgram(ctx, in(append(program, fmt.Sprint(emailsPerCall), fmt.Sprint(l.span(enqueueFor).Milliseconds()))...))
	}
}
