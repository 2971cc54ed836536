package codec

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

const day = 24 * time.Hour

// Timestamptz is the codec of timestamptz. Values come back in UTC.
func Timestamptz() Codec[time.Time] { return moment(pgtype.TimestamptzOID, time.Time.UTC) }

// Timestamp is the codec of timestamp, which it takes to hold UTC.
func Timestamp() Codec[time.Time] { return moment(pgtype.TimestampOID, time.Time.UTC) }

// Date is the codec of date: the day that a time shows in its own location.
func Date() Codec[time.Time] {
	return moment(pgtype.DateOID, func(t time.Time) time.Time {
		year, month, day := t.Date()
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	})
}

func moment(oid uint32, stored func(time.Time) time.Time) Codec[time.Time] {
	const firstYear, lastYear = -4712, 294276
	return Codec[time.Time]{
		encode: func(v time.Time) (string, error) {
			v = stored(v)
			if year := v.Year(); year < firstYear || year > lastYear {
				return "", fmt.Errorf("the year %d is outside PostgreSQL's range", year)
			}
			return format(oid, v)
		},
		decode: func(text string) (time.Time, error) {
			if text == "infinity" || text == "-infinity" {
				return time.Time{}, fmt.Errorf("a time.Time cannot hold %s", text)
			}
			v, err := parse[time.Time](oid, text)
			return v.UTC(), err
		},
	}
}

// Time is the codec of time, as the time since midnight.
func Time() Codec[time.Duration] {
	return Codec[time.Duration]{
		encode: func(v time.Duration) (string, error) {
			if v < 0 || v > day {
				return "", fmt.Errorf("%s is not a time of day, from 0 to 24h", v)
			}
			return format(pgtype.TimeOID, pgtype.Time{Microseconds: v.Microseconds(), Valid: true})
		},
		decode: func(text string) (time.Duration, error) {
			v, err := parse[pgtype.Time](pgtype.TimeOID, text)
			return time.Duration(v.Microseconds) * time.Microsecond, err
		},
	}
}

// Interval is the codec of interval. A day is read as 24 hours.
func Interval() Codec[time.Duration] {
	return Codec[time.Duration]{
		encode: func(v time.Duration) (string, error) {
			return format(pgtype.IntervalOID, pgtype.Interval{Microseconds: v.Microseconds(), Valid: true})
		},
		decode: func(text string) (time.Duration, error) {
			v, err := parse[pgtype.Interval](pgtype.IntervalOID, text)
			switch {
			case err != nil:
				return 0, err
			case v.Months != 0:
				return 0, errors.New("a time.Duration cannot hold months or years, which vary in length")
			case math.Abs(float64(v.Days)*float64(day.Microseconds())+float64(v.Microseconds)) > math.MaxInt64/1000+1:
				return 0, errors.New("a time.Duration cannot hold more than 292 years")
			}
			return time.Duration(v.Days)*day + time.Duration(v.Microseconds)*time.Microsecond, nil
		},
	}
}
