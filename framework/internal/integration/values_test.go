package integration

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// dice makes random values that favour the edges of each type.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func maybe[T any](d dice, value func() T) *T {
	if d.IntN(4) == 0 {
		return nil
	}
	return new(value())
}

func some[T any](d dice, value func() T) []T {
	if d.IntN(4) == 0 {
		return nil
	}
	values := make([]T, d.IntN(4))
	for i := range values {
		values[i] = value()
	}
	return values
}

func (d dice) small() int16  { return oneOf(d, math.MinInt16, math.MaxInt16, 0, int16(d.Uint32())) }
func (d dice) medium() int32 { return oneOf(d, math.MinInt32, math.MaxInt32, 0, int32(d.Uint32())) }
func (d dice) big() int64    { return oneOf(d, math.MinInt64, math.MaxInt64, 0, int64(d.Uint64())) }
func (d dice) flag() bool    { return d.IntN(2) == 0 }
func (d dice) byte() byte    { return byte(d.Uint32()) }

func (d dice) single() float32 {
	return oneOf(d, math.MaxFloat32, math.SmallestNonzeroFloat32, float32(math.Inf(-1)), float32(math.NaN()), math.Float32frombits(d.Uint32()))
}

func (d dice) double() float64 {
	return oneOf(d, math.MaxFloat64, math.SmallestNonzeroFloat64, math.Inf(1), math.NaN(), 0.1, math.Float64frombits(d.Uint64()))
}

func (d dice) exact() string {
	return oneOf(d, "0", "NaN", "-Infinity", "1.10", fmt.Sprintf("-%d%d.%d", 1+d.Uint32()/2, d.Uint64(), d.Uint64()))
}

func (d dice) text(limit int) string {
	var text strings.Builder
	for range d.IntN(limit + 1) {
		text.WriteString(oneOf(d, `"`, `'`, `\`, "{", "}", ",", " ", "\n", "\r", "\t", "é", "語", "🙂", "$", "1", "a", "\u2028", "\ufffd"))
	}
	return text.String()
}

func (d dice) words() string { return oneOf(d, "", "NULL", "null", " ", d.text(30)) }
func (d dice) short() string { return d.text(5) }
func (d dice) blob() []byte  { return append([]byte{}, some(d, d.byte)...) }

func (d dice) key() (key uuid.UUID) {
	for i := range key {
		key[i] = d.byte()
	}
	return key
}

func (d dice) day() time.Time {
	return time.Date(oneOf(d, -4000, 0, 1, 1582, 1883, 2026, 9999, 200000), time.Month(1+d.IntN(12)), 1+d.IntN(28), 0, 0, 0, 0, time.UTC)
}

func (d dice) clock() time.Duration {
	return oneOf(d, 0, 24*time.Hour, time.Duration(d.Int64N(86400e6))*time.Microsecond)
}

func (d dice) moment() time.Time {
	return d.day().Add(d.clock()).In(time.FixedZone("", oneOf(d, 0, 19800, -12345)))
}

func (d dice) span() time.Duration { return time.Duration(d.big()).Truncate(time.Microsecond) }

// json is in the form that jsonb gives back.
func (d dice) json() json.RawMessage {
	return json.RawMessage(oneOf(d, `null`, `""`, `[]`, `1.50`, `"\\u0000 \" é"`, `{"a": [1, null, "{,}"], "bb": 12345678901234567890123}`))
}

func (d dice) host() netip.Addr {
	return oneOf(d, netip.AddrFrom16(d.key()), netip.AddrFrom4([4]byte{d.byte(), 0, d.byte(), 1}), netip.MustParseAddr("::ffff:1.2.3.4"), netip.IPv6Unspecified())
}

func (d dice) net() netip.Prefix {
	host := d.host()
	return netip.PrefixFrom(host, oneOf(d, host.BitLen(), d.IntN(host.BitLen()))).Masked()
}

func (d dice) tone() gen.Tone { return oneOf(d, gen.TonePlain, gen.ToneFestive, gen.ToneItSOddNo) }

func (d dice) typed(seq int) gen.TypedParams {
	p := gen.TypedParams{
		Seq:   int32(seq),
		Small: maybe(d, d.small), Smalls: some(d, d.small),
		Medium: maybe(d, d.medium), Mediums: some(d, d.medium),
		Big: maybe(d, d.big), Bigs: some(d, d.big),
		Single: maybe(d, d.single), Singles: some(d, d.single),
		Double: maybe(d, d.double), Doubles: some(d, d.double),
		Exact: maybe(d, d.exact), Exacts: some(d, d.exact),
		Price: maybe(d, func() string { return oneOf(d, "999999.99", "-0.01", "0.00") }),
		Words: maybe(d, d.words), Wordss: some(d, d.words),
		Short: maybe(d, d.short), Shorts: some(d, d.short),
		Code: maybe(d, func() string { return oneOf(d, "EUR", "é", "") }),
		Flag: maybe(d, d.flag), Flags: some(d, d.flag),
		Blob: some(d, d.byte), Blobs: some(d, d.blob),
		Key: maybe(d, d.key), Keys: some(d, d.key),
		Day: maybe(d, d.day), Days: some(d, d.day),
		Clock: maybe(d, d.clock), Clocks: some(d, d.clock),
		Wall: maybe(d, d.moment), Walls: some(d, d.moment),
		Moment: maybe(d, d.moment), Moments: some(d, d.moment),
		Span: maybe(d, d.span), Spans: some(d, d.span),
		Docs: some(d, d.json), Trees: some(d, d.json),
		Host: maybe(d, d.host), Hosts: some(d, d.host),
		Net: maybe(d, d.net), Nets: some(d, d.net),
		Tone: maybe(d, d.tone), Tones: some(d, d.tone),
		Amount: maybe(d, d.big), Amounts: some(d, d.big),
	}
	if d.flag() {
		p.Doc, p.Tree = d.json(), d.json()
	}
	return p
}
