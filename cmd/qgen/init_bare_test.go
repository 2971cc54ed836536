//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestBareInitsStepsWork(t *testing.T) {
	qgen, u := builtBinary(t), newUser(t)
	u = u.with("DATABASE_URL="+pgtest.URL(t), "PATH="+filepath.Dir(qgen)+string(os.PathListSeparator)+os.Getenv("PATH"))
	u.write("go.mod", "module example.com/app\n\ngo 1.26.0\n")
	u.write("schema/app.sql", "CREATE TABLE users (id bigint);\n")
	u.expect(1, "--migrations is for --bare", qgen, "init", "--migrations", "goose")
	u.expect(1, "QGEN_SOURCE", qgen, "init", "--bare", "--source", ".")

	steps := regexp.MustCompile(`(?m)^\d\. .*$`).Split(u.run(qgen, "init", "--bare"), -1)
	u.expect(1, "qgen generate jobs", qgen, "generate")
	u.run("sh", "-ec", steps[1]+steps[2])
	imports, body, _ := strings.Cut(steps[3], ")\n")
	u.write("main.go", `package main
		import ("context"; "fmt"; "os"; "github.com/jackc/pgx/v5/pgxpool")`+imports+`)
		func main() {
			pool, _ := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
			panic(run(context.Background(), pool))
		}
		func run(ctx context.Context, pool *pgxpool.Pool) error {`+body+"}")
	u.run("go", "build", "-o", "app")
	app := u.start(filepath.Join(u.dir, "app"))
	app.await("hello, world")
	app.signal(syscall.SIGKILL)
	app.wait(-1)
	if goMod := u.read("go.mod"); strings.Contains(goMod, "tool") || strings.Contains(goMod, "sqlc") {
		t.Errorf("go.mod has more than the generated code needs:\n%s", goMod)
	}
}
