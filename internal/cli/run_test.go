package cli

import "testing"

const unknownRun = `INSERT INTO queue.flow (n, q_state, q_finished_at) VALUES (1, 'unknown', now());
INSERT INTO queue.flow_q_steps (q_run, q_name, q_order, q_state, q_began_at, q_ended_at) VALUES
	(1, 'reserve', 1, 'done', now() - interval '3 s', now() - interval '2 s'), (1, 'twig', 2, 'done', now() - interval '2 s', now()), (1, 'charge', 3, 'begun', now(), NULL);
INSERT INTO queue.twig VALUES (1); INSERT INTO queue.flow_q_spawn (q_child, q_run, q_name, q_key) VALUES (1, 1, 'twig', '')`

func TestARunIsShownSettledSignalledAndRewound(t *testing.T) {
	d := newDesk(t)
	d.sql(unknownRun)
	d.as("viewer").expect("show flow 1", 0, "reserve done after 1s", "twig children: 1 going 1 going", "charge begun, with no result", "qgen settle flow 1 STEP")
	d.expect(`signal flow 1 nudge`, 1, "has ended, and is unknown")
	d.expect("mark-done flow 1", 1, "would skip the steps that are left")
	d.expect("doctor", 1, "qgen settle flow ID STEP")
	d.expect(`settle flow 1 reserve`, 1, `no at-most-once step "reserve"`)
	d.expect(`settle flow 1 charge --key 7`, 1, `has not come to the step charge at "7"`)
	d.expect(`settle flow 1 charge --data {"charge_id":"ch"}`, 1, `needs a value for its field "cents"`)
	d.expect(`settle flow 1 charge --data {"charge_id":"ch","cents":"many"}`, 1, "cents")
	operator := d.as("operator")
	operator.expect(`settle flow 1 charge --data {"charge_id":"\u001bch","cents":5}`, 0, "It goes on from there.")
	d.expect(`settle flow 1 charge --data {"charge_id":"ch","cents":6}`, 1, "not in doubt")
	operator.expect(`signal flow 1 paid --data {"charge_id":"p","cents":1}`, 0, "Sent paid to run 1")
	d.expect(`signal flow 1 nudge --data {"a":1}`, 1, "takes no value")
	d.expect(`signal flow 1 payd`, 1, "it has: nudge, paid")
	d.expect("show flow 1", 0, "state ready", "cents=5", "paid signal, unread")
	d.expect("show flow 1 --json", 0, `"kind": "at_most_once"`, `"going": 1`)

	d.expect("rewind flow 1 twig", 1, "this would run again: twig, charge; confirm that with --yes")
	d.expect("rewind flow 1 twig --yes", 1, "children again that have not ended")
	operator.expect("cancel twig 1", 0)
	operator.expect("rewind flow 1 twig --yes", 0, "goes on from twig")
	d.expect("rewind flow 1 charge --yes", 1, "has not come to the step charge")
	d.expect("show flow 1", 0, "reserve done", "paid signal, unread")
}
