package display

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	table := Table{Right: []int{1}}
	table.Row("日本", "1", "")
	table.Row("a\tb\x1b", "22", "x")
	if got, want := table.String(), "日本       1\na\\tb\\x1b  22  x\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestJSONHasNoControls(t *testing.T) {
	const controls = "\x1b\x7f\u009b\u202e\U000e0001\r\t"
	var out strings.Builder
	raw := json.RawMessage("\r\t\"\x7f\u009b\"")
	if err := JSON(&out, []any{"é<" + controls, raw}); err != nil {
		t.Fatal(err)
	}
	var back []string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back[0] != "é<"+controls || back[1] != "\x7f\u009b" {
		t.Errorf("read back %q, %v", back, err)
	}
	if strings.ContainsAny(out.String(), controls) || !strings.Contains(out.String(), "é<") {
		t.Errorf("wrote %q", &out)
	}
}

func TestNullDeviceIsNoTerminal(t *testing.T) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	if IsTerminal(null) {
		t.Error("took the null device for a terminal")
	}
}
