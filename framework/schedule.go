package framework

import "time"

// Schedule says when a message is enqueued, again and again.
type Schedule struct {
	// Name is unique within the queue. It is empty for the declared schedule.
	Name string
	// Cron is five fields, such as "0 9 * * mon", or a word such as "@daily".
	Cron string
	// TimeZone is a name such as "Europe/Paris". Empty is UTC.
	TimeZone string
	// Next is when it fires next. Listing fills it in, and setting ignores it.
	Next time.Time
}
