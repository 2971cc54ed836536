package ui

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// none stands where there is nothing to measure.
const none = "–"

// count marks an estimate, and gives it no more digits than it deserves.
func count(c admin.Count) string {
	if c.Estimated {
		return "~" + compact(float64(c.N))
	}
	return prose.Number(c.N)
}

// compact has about three digits.
func compact(v float64) string {
	suffix := ""
	for _, larger := range []string{"k", "M", "B"} {
		if v >= 999.5 {
			v, suffix = v/1000, larger
		}
	}
	if v > 0 && v < 0.01 {
		return "<0.01"
	}
	scale := 100.0
	if v >= 100 {
		scale = 1
	} else if v >= 10 {
		scale = 10
	}
	return strconv.FormatFloat(math.Round(v*scale)/scale, 'f', -1, 64) + suffix
}

func perSecond(v float64) string { return compact(v) + "/s" }

func seconds(v float64) string {
	switch {
	case v <= 0:
		return "0 s"
	case v < 0.9995:
		return compact(v*1000) + " ms"
	case v < 10:
		return compact(math.Round(v*10)/10) + " s"
	case v < 120:
		return fmt.Sprintf("%.0f s", v)
	case v < 120*60:
		return fmt.Sprintf("%.0f min", v/60)
	case v < 48*3600:
		return fmt.Sprintf("%.0f h", v/3600)
	}
	return prose.Number(int64(math.Round(v/86400))) + " d"
}

func duration(d time.Duration) string { return seconds(d.Seconds()) }

// mean is the time that each of n took.
func mean(total float64, n int64) string {
	if n == 0 {
		return none
	}
	return seconds(total / float64(n))
}

func relative(t time.Time) string {
	d := time.Since(t).Round(time.Second)
	switch {
	case d == 0:
		return "now"
	case d < 0:
		return "in " + duration(d.Abs())
	}
	return duration(d) + " ago"
}

func instant(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func byteSize(n int64) string {
	size, unit := float64(n), "bytes"
	for _, larger := range []string{"kB", "MB", "GB", "TB"} {
		if size >= 999.5 {
			size, unit = size/1024, larger
		}
	}
	return compact(size) + " " + unit
}

// capital begins one of our own words with a capital.
func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// ends shortens an error for a row. It keeps more of the end, where the root cause is, but not a panic's stack.
func ends(text string) string {
	const head, tail = 60, 140
	text, _, _ = strings.Cut(text, "\ngoroutine ")
	letters := []rune(strings.Join(strings.Fields(text), " "))
	if len(letters) <= head+tail {
		return string(letters)
	}
	return string(letters[:head]) + " … " + string(letters[len(letters)-tail:])
}
