package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestUINeedsATokenBeyondLoopback(t *testing.T) {
	t.Setenv("QGEN_UI_TOKEN", "")
	t.Setenv("DATABASE_URL", "")
	for args, want := range map[string]string{
		"--listen :0": "QGEN_UI_TOKEN", "--listen 0.0.0.0:0": "QGEN_UI_TOKEN", "--host ops.example.com": "QGEN_UI_TOKEN", "--listen 80": "a host and a port",
	} {
		var stderr strings.Builder
		if code := Main(strings.Fields("ui "+args), io.Discard, &stderr); code != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("qgen ui %s: exit code %d, and %q", args, code, stderr.String())
		}
	}
}

func TestUIServesUntilInterrupted(t *testing.T) {
	t.Setenv("QGEN_UI_TOKEN", "secret")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stderr := io.Pipe()
	root := rootCommand()
	root.SetArgs([]string{"ui", "--read-only", "--listen", "127.0.0.1:0", "--database-url", pgtest.URL(t)})
	root.SetErr(stderr)
	ended := make(chan error, 1)
	go func() {
		err := root.ExecuteContext(ctx)
		stderr.CloseWithError(err)
		ended <- err
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Get(strings.TrimSpace(strings.TrimPrefix(line, "qgen: the dashboard is at ")))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusUnauthorized || !strings.Contains(string(body), "read-only") {
		t.Errorf("got %s:\n%s", response.Status, body)
	}
	interrupt()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
