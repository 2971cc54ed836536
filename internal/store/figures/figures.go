// Package figures defines what workers count, and report to the database.
package figures

import "time"

// Step is the time between a worker's reports, and the grain of the stored figures.
const Step = 5 * time.Second

// Counts is what was done in a queue over some time. Its JSON names are the columns of qgen.figures.
type Counts struct {
	// Leased counts messages. Their wait runs from when they were due.
	Leased      int64   `json:"leased"`
	WaitSeconds float64 `json:"wait_seconds"`
	LongestWait float64 `json:"longest_wait"`

	Done    int64 `json:"done"`
	Retried int64 `json:"retried"` // attempts that failed and will be repeated
	Failed  int64 `json:"failed"`  // messages left dead or unknown

	// A receive's time includes that of the outcomes which it takes along.
	Receives      int64   `json:"receives"`
	EmptyReceives int64   `json:"empty_receives"`
	WidestWave    int64   `json:"widest_wave"`
	LeaseSeconds  float64 `json:"lease_seconds"`
	Claims        int64   `json:"claims"`
	ClaimSeconds  float64 `json:"claim_seconds"`
	Calls         int64   `json:"calls"` // of the handler
	HandleSeconds float64 `json:"handle_seconds"`
	Records       int64   `json:"records"` // trips that only wrote outcomes
	RecordSeconds float64 `json:"record_seconds"`
}

// Add adds what was done at another time, or by another worker.
func (c *Counts) Add(o Counts) {
	c.Leased += o.Leased
	c.WaitSeconds += o.WaitSeconds
	c.LongestWait = max(c.LongestWait, o.LongestWait)
	c.Done += o.Done
	c.Retried += o.Retried
	c.Failed += o.Failed
	c.Receives += o.Receives
	c.EmptyReceives += o.EmptyReceives
	c.WidestWave = max(c.WidestWave, o.WidestWave)
	c.LeaseSeconds += o.LeaseSeconds
	c.Claims += o.Claims
	c.ClaimSeconds += o.ClaimSeconds
	c.Calls += o.Calls
	c.HandleSeconds += o.HandleSeconds
	c.Records += o.Records
	c.RecordSeconds += o.RecordSeconds
}

// Serving is what one worker is doing in one queue at an instant.
type Serving struct {
	Queue       string `json:"queue"`
	Version     int    `json:"version"` // the queue's last migration, as the worker's code knows it
	Concurrency int    `json:"concurrency"`
	Running     int    `json:"running"` // calls of the handler
	Held        int    `json:"held"`    // messages leased
	Wave        int    `json:"wave"`
	Paused      bool   `json:"paused"`
	// AtCap is set while it wants more handlers than the worker's cap over all queues leaves it.
	AtCap bool `json:"at_cap,omitempty"`
	// Stopped is why the worker cannot lease from the queue, or empty.
	Stopped string `json:"stopped"`
	// Nodes is nil unless the worker is set to send straight to the nodes of Citus.
	Nodes *NodeUse `json:"nodes,omitempty"`
}

// NodeUse is which way a worker's statements take to a queue's shards.
type NodeUse struct {
	Direct    int      `json:"direct"`              // shards whose nodes it uses
	Unreached []string `json:"unreached,omitempty"` // the nodes that it cannot use, each with the reason
}

// Hearing says whether notifications reach a worker.
type Hearing string

// What a worker knows of its hearing.
const (
	Heard    Hearing = "heard"
	Lost     Hearing = "lost"
	Untested Hearing = "untested"
	Off      Hearing = "off" // it only polls
)
