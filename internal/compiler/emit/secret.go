package emit

import "slices"

// Hides reports whether the queue declares a column secret.
func (q *queueView) Hides(c *columnView) bool { return slices.Contains(q.Secret, c.Column) }
