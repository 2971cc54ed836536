// Package fromriver brings a program over from River, one kind of job at a time.
//
// `qgen import river` declares a queue for each JobArgs type. [Handler] then runs
// the program's workers on those queues, and [Move] takes the waiting jobs there.
// No other package of qgen links River.
package fromriver
