package emit

import "fmt"

// Setting is the SQL for a value that a call gives all of its messages, such as their priority.
func (s statementView) Setting(name, sqlType string) string {
	return fmt.Sprintf("sqlc.arg(%s)::%s", name, sqlType)
}

// Many reports whether the statement adds many messages, which are the rows of q_input.
func (s statementView) Many() bool { return false }

// manyView is a queue as a statement that adds many messages sees it.
type manyView struct{ statementView }

// ForMany is the view of such a statement.
func (s statementView) ForMany() manyView { return manyView{s} }

// Setting gives way to the message's own, which the slot "each" adds to q_input.
func (m manyView) Setting(name, sqlType string) string {
	return fmt.Sprintf("coalesce(q_input.%s, %s)", name, m.statementView.Setting(name, sqlType))
}

// Many is true.
func (m manyView) Many() bool { return true }
