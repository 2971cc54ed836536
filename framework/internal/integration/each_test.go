package integration

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// inHours has the first message keep the call's delay, the second wait two hours, and the third until a time in three.
var inHours = framework.Each(func(i int) []framework.EnqueueOption {
	return [][]framework.EnqueueOption{nil, {framework.Delay(2 * time.Hour)}, {framework.At(time.Now().Add(3 * time.Hour)), nil}}[i%3]
})

func TestEachMessageOfABulkCallHasItsOwnDelay(t *testing.T) {
	r := newRig(t)
	db := sql.OpenDB(stdlib.GetPoolConnector(r.Pool))
	defer func() { r.Must(db.Close()) }()
	ctx, hour := t.Context(), framework.Delay(time.Hour)
	numbers := []int{1, 2, 3}
	for _, c := range []*gen.Client{r.client, r.client.WithSQL(db)} {
		added := func(_ []framework.Receipt, err error) { r.Must(err) }
		added(c.Plain.EnqueueMany(ctx, mapped(numbers, func(n int) gen.PlainParams { return gen.PlainParams{N: int64(n)} }), hour, inHours))
		added(c.Latest.EnqueueMany(ctx, mapped(numbers, func(n int) gen.LatestParams { return gen.LatestParams{N: int64(n)} }), hour, inHours))
		added(c.Wide.EnqueueMany(ctx, mapped(numbers, func(n int) gen.WideParams { return gen.WideParams{N: int64(n)} }), inHours, hour))
		added(c.WideSerial.EnqueueMany(ctx, mapped(numbers, func(n int) gen.WideSerialParams { return gen.WideSerialParams{N: int64(n)} }), hour, inHours))
		for _, queue := range []string{"plain", "latest", "wide", "wide_serial"} {
			r.expect("3 3", "SELECT count(*) || ' ' || count(*) FILTER (WHERE n = round(extract(epoch FROM q_due_at - now()) / 3600)) FROM queue."+queue)
			r.Exec("DELETE FROM queue." + queue)
		}
	}
}

func TestEachMessageHasItsOwnPriorityAndGroup(t *testing.T) {
	r := newRig(t)
	ctx, charge := t.Context(), &r.client.Charge
	var groups [2]int64
	for i := range groups {
		var err error
		groups[i], err = charge.OpenGroup(ctx)
		r.Must(err)
	}
	many := make([]gen.ChargeParams, 5001) // its last statement has one message
	for i := range many {
		many[i].N = int64(i)
	}
	everyOther := framework.Each(func(i int) []framework.EnqueueOption {
		if i%2 == 1 {
			return nil
		}
		return []framework.EnqueueOption{framework.Priority(1), framework.InGroup(groups[1])}
	})
	_, err := charge.EnqueueMany(ctx, many, framework.Priority(2), framework.InGroup(groups[0]), everyOther)
	r.Must(err)
	const wanted = "SELECT count(*) FROM queue.charge WHERE q_priority = 1 + n % 2 AND q_group = ($1::bigint[])[2 - n % 2]"
	r.expect("5001", wanted, groups[:])

	r.Must(charge.SealGroup(ctx, groups[1], r.client.Plain.Completion(gen.PlainParams{})))
	_, err = charge.EnqueueMany(ctx, many[:2], everyOther)
	r.expectError(err, fmt.Sprint("no open group ", groups[1]))
	_, err = charge.EnqueueMany(ctx, many, framework.Each(func(i int) []framework.EnqueueOption {
		return []framework.EnqueueOption{framework.Priority(1 + 2*(i/5000))}
	}))
	r.expectError(err, "message 5000", "no priority 3")
	r.expect("5001", "SELECT count(*) FROM queue.charge")
}
