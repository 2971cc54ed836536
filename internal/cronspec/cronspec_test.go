package cronspec

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
	"unicode"
)

const newYork = "America/New_York"

func parse(t *testing.T, spec, zone string) *Schedule {
	t.Helper()
	s, err := Parse(spec, zone)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02T15:04Z07", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestNext(t *testing.T) {
	// Each instant is the next after the one before it.
	for _, c := range []struct{ spec, zone, instants string }{
		{"@daily", "", "2026-01-01T00:00Z 2026-01-02T00:00Z"},
		{" 0  9 * * MON\n", "Asia/Tokyo", "2026-01-01T00:00Z 2026-01-05T09:00+09 2026-01-12T09:00+09"},
		{"0 0 13 * fri", "", "2026-01-08T00:00Z 2026-01-09T00:00Z 2026-01-13T00:00Z 2026-01-16T00:00Z"},
		{"0 0 29 2 *", newYork, "2096-03-01T00:00Z 2104-02-29T00:00-05"},
		{"30 1 * * *", newYork, "2026-03-07T01:30-05 2026-03-08T01:30-05 2026-03-09T01:30-04"},
		{"30 2 * * *", newYork, "2026-03-07T02:30-05 2026-03-08T03:00-04 2026-03-09T02:30-04"},
		{"30 1 * * *", newYork, "2026-10-31T01:30-04 2026-11-01T01:30-04 2026-11-02T01:30-05"},
		{"30 1 * * *", newYork, "2026-11-01T01:10-05 2026-11-02T01:30-05"},
		{"30 2 * * *", newYork, "2026-10-31T02:30-04 2026-11-01T02:30-05 2026-11-02T02:30-05"},
		{"0,30 2,3 * * *", newYork, "2026-03-08T01:00-05 2026-03-08T03:00-04 2026-03-08T03:30-04"},
		{"30 * * * *", newYork, "2026-03-08T01:00-05 2026-03-08T01:30-05 2026-03-08T03:30-04"},
		{"@hourly", newYork, "2026-11-01T00:00-04 2026-11-01T01:00-04 2026-11-01T01:00-05 2026-11-01T02:00-05"},
		{"@daily", "America/Santiago", "2024-09-07T00:00-04 2024-09-08T01:00-03 2024-09-09T00:00-03"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29T12:00-10 2011-12-31T00:00+14 2011-12-31T12:00+14"},
		{"0 12 * * *", newYork, "2040-12-30T12:00-05 2040-12-31T12:00-05 2041-01-01T12:00-05"},
	} {
		s, instants := parse(t, c.spec, c.zone), strings.Fields(c.instants)
		for i, want := range instants[1:] {
			if got := s.Next(instant(t, instants[i])); !got.Equal(instant(t, want)) {
				t.Errorf("%q in %q after %s: got %s, want %s", c.spec, c.zone, instants[i], got, want)
			}
		}
	}
}

func TestFiringsInALeapYear(t *testing.T) {
	for _, zone := range []string{newYork, "Europe/London", "Australia/Lord_Howe", "Africa/Cairo"} {
		for spec, aDay := range map[string]int{"30 1 * * *": 1, "30 2 * * *": 1, "15 0 * * *": 1, "@hourly": 24, "* * * * *": 1440} {
			s, count := parse(t, spec, zone), 0
			start := time.Date(2040, 1, 1, 12, 0, 0, 0, s.zone)
			for at, end := s.Next(start), start.AddDate(1, 0, 0); !at.After(end); at = s.Next(at) {
				count++
			}
			// Lord Howe moves by half an hour, over 02:00 one way and not the other.
			if want := 366 * aDay; count != want && (zone != "Australia/Lord_Howe" || spec != "@hourly" || count != want-1) {
				t.Errorf("%q in %s fired %d times, want %d", spec, zone, count, want)
			}
		}
	}
}

func TestLatest(t *testing.T) {
	for _, c := range []struct{ spec, due, now, want string }{
		{"@daily", "2026-01-01T00:00Z", "2026-01-01T23:59Z", "2026-01-01T00:00Z"},
		{"@daily", "2026-01-01T00:00Z", "2026-01-02T00:00Z", "2026-01-02T00:00Z"},
		{"@daily", "2026-01-01T07:00Z", "2026-01-01T08:00Z", "2026-01-01T07:00Z"},
		{"* * * * *", "0001-01-01T00:00Z", "2026-05-05T10:10Z", "2026-05-05T10:10Z"},
		{"* * * 1 *", "2000-01-01T00:00Z", "2026-12-01T00:00Z", "2026-01-31T23:59Z"},
	} {
		if got := parse(t, c.spec, "").Latest(instant(t, c.due), instant(t, c.now)); !got.Equal(instant(t, c.want)) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ spec, zone, want string }{
		{"", "", "needs 5 fields and has 0"},
		{"0 0 9 * * *", "", "needs 5 fields and has 6"},
		{"60 * * * *", "", `"60" for the minute; use 0 to 59`},
		{"0 9 * * 7", "", "0 (Sunday) to 6"},
		{"0 , * * *", "", "for the hour"},
		{"0 *-5 * * *", "", "for the hour"},
		{"*/0 * * * *", "", "for the minute"},
		{"0 0 30 2 *", "", "never fires"},
		{"@every 5m", "", "*/15"},
		{"@reboot", "", "@daily"},
		{"TZ=UTC", "", "time_zone"},
		{"CRON_TZ=Asia/Tokyo 0 9 * * *", "", "time_zone"},
		{"@daily", "Local", "one machine to the next"},
		{"@daily", "Mars/Olympus", "time/tzdata"},
	} {
		if _, err := Parse(c.spec, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: the error is %v; it should mention %q", c.spec, c.zone, err, c.want)
		}
	}
}

func FuzzSchedule(f *testing.F) {
	f.Add("30 2 * * *", newYork, uint32(1772900000))
	f.Add("*/7 * 1-9/2,31 jan-jun sun", "Australia/Lord_Howe", uint32(1775300000))
	f.Add("@weekly", "", uint32(0))
	f.Add("TZ=\x1b", "\x1b", uint32(0))
	f.Fuzz(func(t *testing.T, spec, zone string, unix uint32) {
		s, err := Parse(spec, zone)
		if err != nil {
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("the error has a control character: %q", err)
			}
			return
		}
		after := time.Unix(int64(unix), 0)
		next := s.Next(after)
		if !next.After(after) || !s.Next(next.Add(-time.Nanosecond)).Equal(next) || !s.Latest(after, next).Equal(next) {
			t.Fatalf("Next(%s) is %s, which Next or Latest contradicts", after, next)
		}
		// The parser's own search is right where clocks never change, for up to five years.
		s.zone, s.fields.Location = time.UTC, time.UTC
		if want := s.fields.Next(after); !want.IsZero() && !s.Next(after).Equal(want) {
			t.Fatalf("in UTC, Next(%s) is %s, want %s", after, s.Next(after), want)
		}
	})
}
