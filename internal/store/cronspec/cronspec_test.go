package cronspec

import (
	"archive/zip"
	"os/exec"
	"path/filepath"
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
		{"0 4 * * 7", "", "2026-01-01T00:00Z 2026-01-04T04:00Z 2026-01-11T04:00Z"},
		{"0 4 * * 6-7", "", "2026-01-01T00:00Z 2026-01-03T04:00Z 2026-01-04T04:00Z 2026-01-10T04:00Z"},
		{"0 4 * * Sat-SUN", "", "2026-01-01T00:00Z 2026-01-03T04:00Z 2026-01-04T04:00Z 2026-01-10T04:00Z"},
		{"0 4 * * tue,6-0", "", "2026-01-03T04:00Z 2026-01-04T04:00Z 2026-01-06T04:00Z 2026-01-10T04:00Z"},
		{"0 4 * * 7-1", "", "2026-01-01T00:00Z 2026-01-04T04:00Z 2026-01-05T04:00Z 2026-01-11T04:00Z"},
		{"0 4 * * 0-7", "", "2026-01-02T04:00Z 2026-01-03T04:00Z 2026-01-04T04:00Z 2026-01-05T04:00Z"},
		{"0 4 * * 3-7/2", "", "2026-01-01T00:00Z 2026-01-02T04:00Z 2026-01-04T04:00Z 2026-01-07T04:00Z"},
		{"0 4 * * 4-7/2", "", "2026-01-01T04:00Z 2026-01-03T04:00Z 2026-01-08T04:00Z"},
		{"0 4 * * sun-sun", "", "2026-01-01T00:00Z 2026-01-04T04:00Z 2026-01-11T04:00Z"},
		{"0 4 * * 5/2", "", "2026-01-02T04:00Z 2026-01-09T04:00Z"},
		{"*/90 * * * *", "", "2026-01-01T00:00Z 2026-01-01T01:00Z"},
		{"@daily", "europe/paris", "2026-01-01T00:00Z 2026-01-02T00:00+01"},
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
		{"0 0 9 * * * 2030", "", "needs 5 fields and has 7"},
		{"60 * * * * *", "", `"60" for the second; use 0 to 59`},
		{"0 9 * * mon *", "", `begin with the second, has "mon" for the month`},
		{"0 9 * * ? *", "", "if the last field is a year"},
		{"60 * * * *", "", `"60" for the minute; use 0 to 59`},
		{"0 9 * * 8", "", "0 to 7"},
		{"0 9 * * 1-7/0", "", "for the day of the week"},
		{"0 9 * * fri-mon", "", "runs backwards; write fri-sat,sun-mon"},
		{"0 12,22-2 * * *", "", "runs backwards; write 22-23,0-2"},
		{"0 0 1 nov-feb *", "", "runs backwards; write nov-dec,jan-feb"},
		{"0 , * * *", "", "for the hour"},
		{"0 *-5 * * *", "", "for the hour"},
		{"*/0 * * * *", "", "for the minute"},
		{"0 0 30 2 *", "", "never fires"},
		{"@every 5m", "", "*/15"},
		{"@reboot", "", "@daily"},
		{"TZ=UTC", "", "time_zone"},
		{"CRON_TZ=Asia/Tokyo 0 9 * * *", "", "time_zone"},
		{"@daily", "Local", "one machine to the next"},
		{"@daily", "LocalTime", "one machine to the next"},
		{"@daily", "Mars/Olympus", "time/tzdata"},
	} {
		if _, err := Parse(c.spec, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: the error is %v; it should mention %q", c.spec, c.zone, err, c.want)
		}
	}
}

func TestStepsThatMislead(t *testing.T) {
	for spec, want := range map[string]string{
		"*/90 * * * *":    "overshoots: fires only at minute 0, not every 90 minutes",
		"5-59/90 * * * *": "overshoots: fires only at minute 5, not every 90 minutes",
		"0 */36 * * *":    "overshoots: fires only at hour 0, not every 36 hours",
		"0 0 */45 * *":    "overshoots: fires only at day of the month 1, not every 45 days",
		"0 0 1 */18 *":    "overshoots: fires only at month 1, not every 18 months",
		"0 0 * * mon/14":  "overshoots: fires only at day of the week 1, not every 14 days",
		"*/45 */36 * * *": "overshoots: fires only at hour 0, not every 36 hours",
		"*/45 * * * *":    "uneven: fires only at minute 0,45, not every 45 minutes",
		"0 0 */30 * *":    "uneven: fires only at day of the month 1,31, not every 30 days",

		"*/60 */24 */31 */12 */7": "", "*/30 */5 */2 */6 1-5/4": "", "0-45/45 * * * *": "", "@daily": "",
	} {
		got := ""
		if doubt := parse(t, spec, "").Doubt; doubt != nil {
			_, fires, _ := strings.Cut(doubt.Text, "so it ")
			fires, _, _ = strings.Cut(fires, ";")
			got = map[bool]string{true: "overshoots: ", false: "uneven: "}[doubt.Overshoots] + fires
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", spec, got, want)
		}
	}
}

func TestEveryZoneIsFoundInAnyCase(t *testing.T) {
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	zones, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer zones.Close()
	if len(zones.File) < 500 {
		t.Fatalf("Go has only %d zones", len(zones.File))
	}
	for _, zone := range zones.File {
		for _, typed := range []string{zone.Name, strings.ToLower(zone.Name), strings.ToUpper(zone.Name)} {
			if got := parse(t, "@daily", typed).Zone(); got != zone.Name {
				t.Errorf("%s is read as %s, want %s", typed, got, zone.Name)
			}
		}
	}
}

func FuzzSchedule(f *testing.F) {
	f.Add("30 2 * * *", newYork, uint32(1772900000))
	f.Add("*/7 * 1-9/2,31 jan-jun sun", "Australia/Lord_Howe", uint32(1775300000))
	f.Add("*/20 59 1,2 * * *", newYork, uint32(1772953190))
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
