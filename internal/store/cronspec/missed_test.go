package cronspec

import (
	"strings"
	"testing"
	"time"
)

func second(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02T15:04:05Z07", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestNextWithSeconds(t *testing.T) {
	for _, c := range []struct{ spec, instants string }{
		{"*/20 * * * * *", "2026-01-01T00:00:21-05 2026-01-01T00:00:40-05 2026-01-01T00:01:00-05"},
		{"5,6 0 9 * * sat-sun", "2026-01-03T08:59:59-05 2026-01-03T09:00:05-05 2026-01-03T09:00:06-05 2026-01-04T09:00:05-05"},
		{"* * * * * *", "2026-03-08T01:59:58-05 2026-03-08T01:59:59-05 2026-03-08T03:00:00-04 2026-03-08T03:00:01-04"},
		{"* * * * * *", "2026-11-01T01:59:58-04 2026-11-01T01:59:59-04 2026-11-01T01:00:00-05 2026-11-01T01:00:01-05"},
		{"*/10 * 2 * * *", "2026-03-08T01:00:00-05 2026-03-08T03:00:00-04 2026-03-09T02:00:00-04 2026-03-09T02:00:10-04"},
		{"*/30 * 1 * * *", "2026-11-01T01:59:00-04 2026-11-01T01:59:30-04 2026-11-02T01:00:00-05"},
		{"15 0 1,2 * * *", "2026-11-01T01:00:00-05 2026-11-01T02:00:15-05"},
	} {
		s, instants := parse(t, c.spec, newYork), strings.Fields(c.instants)
		for i, want := range instants[1:] {
			if got := s.Next(second(t, instants[i])); !got.Equal(second(t, want)) {
				t.Errorf("%q after %s fires at %s, want %s", c.spec, instants[i], got, want)
			}
		}
	}
	if doubt := parse(t, "*/90 * * * * *", "").Doubt; doubt == nil || !doubt.Overshoots || !strings.Contains(doubt.Text, "not every 90 seconds") {
		t.Errorf("the doubt about */90 seconds is %+v", doubt)
	}
}

func TestOwed(t *testing.T) {
	for _, c := range []struct{ spec, due, now, missed, want string }{
		{"@hourly", "09:00:00", "11:30:00", "once", "11:00:00"},
		{"@hourly", "09:00:00", "11:00:01", "once", "11:00:00"},
		{"@hourly", "09:00:00", "11:30:00", "none", ""},
		{"@hourly", "09:00:00", "09:00:59", "none", "09:00:00"},
		{"@hourly", "09:00:00", "09:01:00", "none", ""},
		{"@hourly", "09:00:00", "11:00:01", "none", "11:00:00"},
		{"@hourly", "09:00:00", "11:30:00", "each up to 2", "10:00:00 11:00:00"},
		{"@hourly", "09:00:00", "11:00:01", "each up to 2", "09:00:00 10:00:00 11:00:00"},
		{"@hourly", "09:00:00", "11:30:00", " Each  up to 10000", "09:00:00 10:00:00 11:00:00"},
		{"* * * * * *", "00:00:00", "23:00:00", "none", "23:00:00"},
		{"* * 1 * * *", "01:00:00", "23:00:00", "each up to 2", "01:59:58 01:59:59"},
	} {
		missed, err := ParseMissed(c.missed)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, at := range parse(t, c.spec, "").Owed(second(t, "2026-01-01T"+c.due+"Z"), second(t, "2026-01-01T"+c.now+"Z"), missed) {
			got = append(got, at.Format(time.TimeOnly))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestBadChoicesForMissed(t *testing.T) {
	for _, text := range []string{"", "each", "24", "each up to 0", "each up to -1", "each up to 10001", "each up to 2 days"} {
		if _, err := ParseMissed(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
