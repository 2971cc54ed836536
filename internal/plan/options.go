package plan

import (
	"fmt"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/model"
)

// option says how one WITH option is recorded, and what a change to it means.
type option struct {
	name string
	text func(model.Options) string // canonical: equal values give equal text
	// breaks, if set, is why workers from before and after a change cannot run together.
	breaks string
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
}

func ignoredByOld(name string) string {
	return "running workers do not apply " + name + " until they are replaced; if you use qgen grants, run it again first"
}

func rate(r model.Rate) string { return fmt.Sprintf("%d/%s", r.Count, duration(r.Per)) }

// optionTexts leaves out defaults, so that a new option changes no old record.
func optionTexts(o model.Options) map[string]string {
	texts := map[string]string{}
	for _, opt := range options {
		if text := opt.text(o); text != opt.text(model.DefaultOptions()) {
			texts[opt.name] = text
		}
	}
	return texts
}

func duration(d time.Duration) string {
	if d == 0 {
		return "none"
	}
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}} {
		if d%unit.size == 0 {
			return fmt.Sprintf("%d%s", d/unit.size, unit.name)
		}
	}
	return d.String()
}

func (e *edit) compareOptions() {
	for _, opt := range options {
		was, now := e.old.Options[opt.name], e.now.Options[opt.name]
		if was == now {
			continue
		}
		if opt.breaks != "" {
			e.breaks(e.now.pos, e.now.Name+":"+opt.name, fmt.Sprintf("option %s changed, and %s", opt.name, opt.breaks),
				"Declare a new queue, and drop this one once it has drained")
		}
		if was == "" && opt.added != "" {
			e.note(e.now.Name, opt.added)
		}
		if now == "" && opt.unset != "" {
			e.note(e.now.Name, opt.unset)
		}
	}
}
