package generate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

const purchaseProgram = `package main

import (
	"context"
	"fmt"
	"time"

	"example.com/user/gen"
	"example.com/user/kit"
	"github.com/qgen-go/qgen/framework"
)

func say(text string) func(context.Context) error {
	return func(context.Context) error { fmt.Print(text, " "); return nil }
}

func handle(ctx context.Context, run *gen.PurchaseRun, _ *framework.Job[gen.Purchase]) error {
	_ = run.Reserve(ctx, say("reserve"))
	%s
	_ = run.AwaitShipped(ctx, time.Hour)
	return run.Thank(ctx, say("thank"))
}

func main() {
	ctx, pool := kit.Open()
	kit.Must(gen.Migrate(ctx, pool))
	client := gen.NewClient(pool)
	defer kit.Run(kit.Get(gen.NewWorker(pool, gen.Handlers{Purchase: gen.PurchaseHandlerFunc(handle)}, framework.Config{})))()
	%s
}
`

func TestASuspendedRunFinishesUnderTheNextDeclaration(t *testing.T) {
	t.Parallel()
	const declaration = "CREATE TABLE queue.purchase () WITH (steps = '%s', signals = 'shipped');"
	dir, _ := newProject(t, fmt.Sprintf(declaration, "reserve, thank"))
	must(t, os.CopyFS(filepath.Join(dir, "kit"), os.DirFS(filepath.Join("testdata", "works", "kit"))))
	env := []string{"DATABASE_URL=" + pgtest.URL(t)}
	deploy := func(added, drive, want string) {
		t.Helper()
		mustRun(t, dir, generate.Options{})
		write(t, filepath.Join(dir, "main.go"), fmt.Sprintf(purchaseProgram, added, drive))
		if stdout, stderr, err := usertest.Go(t, dir, env, "run", "."); err != nil || stdout != want {
			t.Fatalf("got %q, want %q: %v\n%s", stdout, want, err, stderr)
		}
	}
	deploy("", `kit.Get(client.Purchase.Enqueue(ctx, gen.PurchaseParams{})); kit.Until(pool, "SELECT q_awaits IS NOT NULL FROM queue.purchase")`, "reserve ")
	files, err := filepath.Glob(filepath.Join(dir, "schema", "*.sql"))
	must(t, err)
	write(t, files[0], fmt.Sprintf(declaration, "reserve, audit, thank"))
	deploy(`_ = run.Audit(ctx, say("audit"))`, `kit.Must(client.Purchase.SignalShipped(ctx, 1)); kit.Until(pool, "SELECT count(*) = 0 FROM queue.purchase")`, "audit thank ")

	write(t, filepath.Join(dir, "main.go"), fmt.Sprintf(purchaseProgram,
		`_ = run.Audited(ctx, say("")); _ = run.Thank(ctx, func(context.Context) (int, error) { return 1, nil })`, `_ = client.Purchase.SignalShipped(ctx, 1, "1Z")`))
	if _, stderr, _ := usertest.Go(t, dir, nil, "build", "."); !regexp.MustCompile(`(?s)Audited undefined.*argument to run.Thank.*too many arguments`).MatchString(stderr) {
		t.Errorf("a wrong step, result and signal gave:\n%s", stderr)
	}
}
