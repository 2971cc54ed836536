package roster

import "container/heap"

// turns is a heap of lines, with the one that is furthest behind first. Those that are level go by age, which also keeps a draw to few pages.
type turns []turn

// turn has a copy of what orders a line, so that comparing does not visit it.
type turn struct {
	pass float64
	near int64
	line *line
}

func (t *turns) add(l *line) {
	l.index, *t = len(*t), append(*t, turn{})
	t.moved(l)
}

// moved follows a change to a line that is in the heap.
func (t *turns) moved(l *line) {
	(*t)[l.index] = turn{l.pass, l.near, l}
	heap.Fix(t, l.index)
}

func (t *turns) remove(l *line) { heap.Remove(t, l.index) }

func (t turns) Len() int { return len(t) }

func (t turns) Less(i, j int) bool {
	return t[i].pass < t[j].pass || t[i].pass == t[j].pass && t[i].near < t[j].near
}

func (t turns) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].line.index, t[j].line.index = i, j
}

func (t *turns) Push(added any) { t.add(added.(*line)) }

func (t *turns) Pop() any {
	last := len(*t) - 1
	l := (*t)[last].line
	(*t)[last], *t, l.index = turn{}, (*t)[:last], -1
	return l
}
