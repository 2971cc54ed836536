package cli

import "testing"

func TestGroup(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO qgen.groups (namespace, name) VALUES ('queue', 'member');
		INSERT INTO queue.member (n, q_group) SELECT generate_series(1, 6), 1;
		UPDATE queue.member SET q_state = 'dead' WHERE n = 1;
		DELETE FROM queue.member WHERE n IN (2, 3)`)
	viewer := d.as("viewer")
	viewer.expect("group member 1", 0, "Group 1 of member is open, with 6 members: 3 left, 2 done and 1 failed.")
	viewer.expectJSON("group member 1", 0,
		`{"namespace": "queue", "queue": "member", "group": 1, "left": 3, "done": 2, "failed": 1, "sealed": false, "completed": false}`)
	viewer.expect("group member 2", 1, "there is no such group")
	viewer.expect("group member x", 1, "not a group's id")
	viewer.expect("group plain 1", 1, "groups = true")
	viewer.expect("group member", 1, "needs the id of a group")

	d.sql("DROP FUNCTION queue.member_q_count CASCADE")
	viewer.expect("group member 1", 1, "qgen generate")
	d.sql("DROP FUNCTION qgen.group_size")
	viewer.expect("group member 1", 1, "qgen generate")
}
