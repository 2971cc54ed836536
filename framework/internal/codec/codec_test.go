package codec

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// expectZero checks that a result can be left at its zero value, and that a message can if it has a value in SQL.
func expectZero[T any](t *testing.T, c Codec[T], inSQL bool) {
	t.Helper()
	var zero T
	column, message, result := NewColumn("c", c), Row{}, Row{Result: true}
	column.Put(&message, zero)
	if inSQL != (message.Err == nil) || !inSQL && !strings.Contains(message.Err.Error(), "not set") {
		t.Errorf("%T in a message: %v", zero, message.Err)
	}
	column.Put(&result, zero)
	got := reflect.ValueOf(column.Get(&result.Err, result.Values[0]))
	if empty := got.IsZero() || got.Kind() == reflect.Slice && got.Len() == 0; result.Err != nil || !empty || result.Values[0].Valid != inSQL {
		t.Errorf("%T in a result is stored as %v and comes back as %v: %v", zero, result.Values[0], got, result.Err)
	}
}

func TestZeroValues(t *testing.T) {
	expectZero(t, Numeric(0, 0), false)
	expectZero(t, Numeric(8, 2), false)
	expectZero(t, Enum("a", "b"), false)
	expectZero(t, Addr(), false)
	expectZero(t, Prefix(true), false)
	expectZero(t, RawJSON(true), false)
	expectZero(t, RawJSON(false), false)

	expectZero(t, Enum("", "b"), true)
	expectZero(t, Integer[int64](), true)
	expectZero(t, Float[float64](64), true)
	expectZero(t, Boolean(), true)
	expectZero(t, Text(0), true)
	expectZero(t, Char(3), true)
	expectZero(t, Bytea(), true)
	expectZero(t, UUID[[16]byte](), true)
	expectZero(t, JSON[map[string]int](true), true)
	expectZero(t, Array(Numeric(0, 0)), true)
	for _, c := range []Codec[time.Time]{Date(), Timestamp(), Timestamptz()} {
		expectZero(t, c, true)
	}
	expectZero(t, Time(), true)
	expectZero(t, Interval(), true)

	result := Row{Result: true}
	if NewColumn("c", Numeric(0, 0)).Put(&result, "1,5"); result.Err == nil {
		t.Error("a result that is wrong, and not just left out, was taken")
	}
}

func TestPaddingCountsTowardsTheLimit(t *testing.T) {
	var numbers, letters Row
	NewColumn("c", Array(Numeric(1000, 999))).Put(&numbers, strings.Split(strings.Repeat("0", 20000), ""))
	NewColumn("c", Array(Char(1<<20))).Put(&letters, make([]string, 20))
	for _, row := range []Row{numbers, letters} {
		if row.Err == nil || !strings.Contains(row.Err.Error(), "the limit is") {
			t.Errorf("the error is %v", row.Err)
		}
	}
}

type terse string

func (terse) MarshalText() ([]byte, error) { return nil, nil }

type link struct{ Left, Right *link }

func TestLeastJSONIsNeverTooMuch(t *testing.T) {
	long := strings.Repeat("x", 1000)
	type hidden struct{ Shown string }
	type value struct {
		hidden
		Shown   *string
		Skipped string `json:"-"`
		private string
		Terse   *terse
		Host    netip.Addr
		Raw     json.RawMessage
		More    map[string][]any
	}
	v := value{hidden{long}, &long, long, long, new(terse(long)), netip.IPv6Loopback(), json.RawMessage(`"` + long + `"`), map[string][]any{long: {nil, []byte(long)}}}
	data, err := json.Marshal(v)
	if least := leastJSON(reflect.ValueOf(v)); err != nil || least < 4*len(long) || least > len(data) {
		t.Errorf("at least %d bytes, for %d: %v", least, len(data), err)
	}
	cycle := new(link)
	cycle.Left, cycle.Right = cycle, cycle
	if least := leastJSON(reflect.ValueOf(cycle)); least > sqltext.MaxBytes {
		t.Errorf("a cycle counts as %d bytes", least)
	}
}
