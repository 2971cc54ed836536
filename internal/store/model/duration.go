package model

import "time"

// Unit is a unit of time, as a declaration and as package time name it.
type Unit struct {
	Size          time.Duration
	Short, GoName string
}

// InUnits counts whole milliseconds in the largest unit, up to the hour, that divides them.
func InUnits(d time.Duration) (count int64, unit Unit) {
	for _, unit = range []Unit{{time.Hour, "h", "Hour"}, {time.Minute, "m", "Minute"}, {time.Second, "s", "Second"}, {time.Millisecond, "ms", "Millisecond"}} {
		if d%unit.Size == 0 {
			break
		}
	}
	return int64(d / unit.Size), unit
}
