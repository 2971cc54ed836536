package plan

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/store/model"
)

// option says how one WITH option is recorded, and what a change to it means.
type option struct {
	name string
	// text is canonical: equal values give equal text. It is nil for an option that describeFlow records.
	text func(model.Options) string
	// breaks, if set, is why workers from before and after a change cannot run together.
	breaks string
	// when, if set, says which changes break. The default's text is empty.
	when func(was, now string) bool
	// added, if set, is what to know on leaving the default.
	added string
	// unset, if set, is what to know on going back to the default.
	unset string
}

var options = []option{
	{name: "max_attempts", text: func(o model.Options) string { return strconv.Itoa(o.MaxAttempts) }},
	{name: "backoff", text: func(o model.Options) string { return duration(o.BackoffMin) + ".." + duration(o.BackoffMax) }},
	{name: "expire_after", text: func(o model.Options) string { return duration(o.ExpireAfter) }},
	{name: "timeout", text: func(o model.Options) string { return duration(o.Timeout) }},
	{name: "lease", text: func(o model.Options) string { return duration(o.Lease) }},
	{name: "concurrency", text: func(o model.Options) string { return strconv.Itoa(o.Concurrency) }},
	{
		name:  "retain",
		text:  func(o model.Options) string { return duration(o.Retain) },
		unset: "without retain nothing prunes the rows already kept; delete those with q_state = 'done' when you no longer need them",
	},
	{
		name:   "delivery",
		text:   func(o model.Options) string { return string(o.Delivery) },
		breaks: "running workers would go on handling messages under the old promise",
	},
	{name: "cancel_unless", text: func(o model.Options) string { return o.CancelUnless }, added: ignoredByOld("cancel_unless")},
	{name: "batch", text: func(o model.Options) string { return strconv.Itoa(o.Batch) }},
	{name: "batch_wait", text: func(o model.Options) string { return duration(o.BatchWait) }},
	{name: "rate", text: func(o model.Options) string { return rate(o.Rate) }, added: ignoredByOld("rate")},
	{
		name:  "global_concurrency",
		text:  func(o model.Options) string { return strconv.Itoa(o.GlobalConcurrency) },
		added: ignoredByOld("global_concurrency"),
	},
	{name: "key", breaks: "running workers would limit messages by the old key, or by none"},
	{name: "key_concurrency", text: func(o model.Options) string { return strconv.Itoa(o.KeyConcurrency) }, breaks: admission, when: toggled},
	{
		name: "key_rate", text: func(o model.Options) string { return rate(o.KeyRate) },
		breaks: "running workers would disagree with new ones on when a key may start", when: toggled,
	},
	{name: "ordered", text: func(o model.Options) string { return strconv.FormatBool(o.Ordered) }, breaks: admission},
	{name: "on_dead", text: func(o model.Options) string { return word(o.ContinueOnDead, "continue") }},
	{
		name: "priorities", text: func(o model.Options) string { return strconv.Itoa(o.Priorities) },
		breaks: "running workers read a due index that is replaced", when: toggled,
	},
	{name: "unique", breaks: twins},
	{name: "on_duplicate", text: func(o model.Options) string { return word(o.Replace, "replace") }, breaks: twins},
	{name: "unique_while", text: func(o model.Options) string { return word(o.UniqueRetained, "retained") }, breaks: twins},
	{
		name: "cron", text: func(o model.Options) string { return o.Cron }, added: "running workers fire no schedule until they are replaced",
		breaks: "running workers read q_scheduled_at, which is dropped with the queue's schedules", when: removed,
	},
	{name: "shards", text: func(o model.Options) string { return strconv.Itoa(o.Shards) }},
	{name: "time_zone", text: func(o model.Options) string { return o.TimeZone }},
	{name: "on_finish", breaks: "running workers would go on finishing messages with the old follow-up, or with none"},
	{
		name: "groups", text: func(o model.Options) string { return strconv.FormatBool(o.Groups) },
		added:  "running workers finish members without completing their group; replace them before you open one",
		breaks: "running workers read q_group, which is dropped with the groups that have not completed", when: removed,
	},
	{
		name: "trace", text: func(o model.Options) string { return strconv.FormatBool(o.Trace) },
		breaks: "running code reads and writes q_trace, which is dropped", when: removed,
	},
}

const (
	admission = "running workers would disagree with new ones on which of a key's messages may run"
	twins     = "running code would go on treating duplicates in the old way"
	newQueue  = "Declare a new queue, and drop this one once it has drained"
)

func toggled(was, now string) bool { return was == "" || now == "" }
func removed(_, now string) bool   { return now == "" }

func word(set bool, text string) string {
	if set {
		return text
	}
	return ""
}

func ignoredByOld(name string) string {
	return "running workers do not apply " + name + " until they are replaced; if you use qgen grants, run it again first"
}

func rate(r model.Rate) string { return fmt.Sprintf("%d/%s", r.Count, duration(r.Per)) }

// optionTexts leaves out defaults, so that a new option changes no old record.
func optionTexts(o model.Options) map[string]string {
	texts := map[string]string{}
	for _, opt := range options {
		if opt.text != nil && opt.text(o) != opt.text(model.DefaultOptions()) {
			texts[opt.name] = opt.text(o)
		}
	}
	return texts
}

func duration(d time.Duration) string {
	if d == 0 {
		return "none"
	}
	count, unit := model.InUnits(d)
	return fmt.Sprintf("%d%s", count, unit.Short)
}

// former is an option's old text, with the names in it as they are after renames.
func (e *edit) former(name string) string {
	switch text := e.old.Options[name]; name {
	case "key":
		return layout.List(renamed(e.old.Key, e.columns))
	case "unique":
		return layout.List(renamed(e.old.Unique, e.columns))
	case "on_finish":
		return cmp.Or(e.queuePairs[text], text)
	default:
		return text
	}
}

func (e *edit) changed(option string) bool { return e.former(option) != e.now.Options[option] }

func (e *edit) breaksOption(name, problem string) {
	e.breaks(e.now.pos, e.now.Name+":"+name, problem, newQueue)
}

func (e *edit) compareOptions() {
	for _, opt := range options {
		was, now := e.former(opt.name), e.now.Options[opt.name]
		if was == now {
			continue
		}
		if opt.breaks != "" && (opt.when == nil || opt.when(was, now)) {
			e.breaksOption(opt.name, fmt.Sprintf("option %s changed, and %s", opt.name, opt.breaks))
		}
		if was == "" && opt.added != "" {
			e.note(e.now.Name, opt.added)
		}
		if now == "" && opt.unset != "" {
			e.note(e.now.Name, opt.unset)
		}
	}
}
