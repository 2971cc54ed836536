package main

import (
	"fmt"
	"io"
	"time"

	"github.com/qgen-go/qgen/examples/campaign/gen/db"
	"github.com/qgen-go/qgen/examples/campaign/provider"
)

// report is the campaign as the database and the provider each see it.
type report struct {
	db.ProgressRow
	provider.Stats
	elapsed time.Duration
}

// settled reports whether the group has completed, and all that follows from its emails is stored.
func (r report) settled() bool {
	return r.Finished && r.Recorded == r.Sent+r.NotSent && r.Delivered+r.Bounced >= int64(r.Accepted)
}

func (r report) printProgress(out io.Writer) {
	fmt.Fprintf(out, "%4.0fs  queued %6d  sent %6d  cancelled %5d  delivered %6d  bounced %4d  429s %d\n",
		r.elapsed.Seconds(), r.Queued, r.Sent, r.Cancelled, r.Delivered, r.Bounced, r.Refused)
}

func (r report) printSummary(out io.Writer) {
	fmt.Fprintf(out, "\nFinished in %.1fs.\n", r.elapsed.Seconds())
	fmt.Fprintf(out, "  queue:    %d sent, %d cancelled, %d unknown, %d dead\n", r.Sent, r.Cancelled, r.Unknown, r.Dead)
	fmt.Fprintf(out, "  provider: %d accepted, %d of them doubles; %d refused with 429\n", r.Accepted, r.Doubles, r.Refused)
	fmt.Fprintf(out, "  campaign: %d outcomes recorded; its group counted %d not sent\n", r.Recorded, r.NotSent)
	fmt.Fprintf(out, "  feedback: %d delivered, %d bounced\n", r.Delivered, r.Bounced)
}
