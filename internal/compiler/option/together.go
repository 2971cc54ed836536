package option

import (
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Settings that matter only with one of their values, as errors spell them.
const (
	replace    = "on_duplicate = 'replace'"
	retained   = "unique_while = 'retained'"
	atMostOnce = "delivery = 'at_most_once'"
	inTx       = "delivery = 'transactional'"
	schedule   = "cron = a schedule"
	unique     = "UNIQUE"
)

const (
	needsKey    = `it applies to each value of a key; name the columns, as in key = 'account_id'`
	needsUnique = "the queue has no UNIQUE or PRIMARY KEY; declare one, or remove this"
	byAge       = "a key's waiting messages are admitted by age, whatever their priority"
	bunches     = "a second wait would bunch a key's starts"
)

// needs lists the options that mean nothing without one of some others.
var needs = []struct {
	option string
	anyOf  []string
	advice string
}{
	{"key", []string{"key_concurrency", "key_rate", "ordered"}, "nothing applies to the key; set key_concurrency, key_rate or ordered too, or remove this"},
	{"key_concurrency", []string{"key"}, needsKey},
	{"key_rate", []string{"key"}, needsKey},
	{"ordered", []string{"key"}, needsKey},
	{"on_dead", []string{"ordered"}, "a dead message blocks nothing unless the queue is ordered; set ordered = true too, or remove this"},
	{"on_duplicate", []string{unique}, needsUnique},
	{"unique_while", []string{unique}, needsUnique},
	{"time_zone", []string{schedule}, "there is no declared schedule, and a named one has a zone of its own; give cron a schedule, or remove this"},
	{Result, []string{"retain", OnFinish}, "the result would be deleted with its message before anyone read it; set retain or on_finish too"},
}

// conflicts lists the pairs that cannot both keep their promises.
var conflicts = []struct{ option, other, reason string }{
	{"ordered", "key_concurrency", "an ordered key already runs one message at a time"},
	{"priorities", "ordered", byAge},
	{"priorities", "key_concurrency", byAge},
	{"key_rate", "rate", bunches},
	{"key_rate", "batch", bunches},
	{"key_rate", "global_concurrency", bunches},
	{Result, "batch", "a batch's handler returns no value for each message"},
	{replace, atMostOnce, "a twin that is running or unknown would have to run a second time"},
	{replace, retained, "a finished twin would hold the key, and never run again"},
	{replace, "key", "new content could move a waiting or running message to another key"},
	{replace, "groups", "a twin can be a member of only one group"},
	{replace, Result, "callers who enqueued different content would await one result"},
	{replace, "cron", "a scheduled message would overwrite the one before it, which must run too"},
	{"shards", inTx, "the handler's writes and its success would be on different servers"},
	{"shards", CancelUnless, "the condition would run on the shard's node, which need not have the tables that it reads"},
	{"shards", replace, "the statements for shards do not replace twins; skipping them works"},
	{"shards", OnFinish, "the follow-up would be on another server than the outcome that it has to commit with"},
	{"shards", "groups", "a member on a node that has failed could be overlooked, and its group complete too soon"},
}

// checkTogether refuses options that lack another, or clash with one.
func checkTogether(q *model.Queue, declared map[string]Setting) diag.List {
	o, on := q.Options, map[string]bool{}
	for name := range declared {
		on[name] = true
	}
	on["ordered"], on["groups"], on["priorities"], on["retain"] = o.Ordered, o.Groups, o.Priorities > 1, o.Retain > 0
	on[replace], on[retained], on[atMostOnce] = o.Replace, o.UniqueRetained, o.Delivery == model.AtMostOnce
	on["shards"], on[inTx] = o.Shards > 1, o.Delivery == model.Transactional
	on[unique], on[schedule] = len(q.Unique) > 0, o.Cron != "" && o.Cron != model.NamedSchedules

	var errs diag.List
	for _, need := range needs {
		met := !on[need.option]
		for _, other := range need.anyOf {
			met = met || on[other]
		}
		if !met {
			errs.Addf(declared[need.option].Pos, "option %s: %s", need.option, need.advice)
		}
	}
	for _, c := range conflicts {
		if on[c.option] && on[c.other] {
			name, _, _ := strings.Cut(c.option, " ")
			errs.Addf(declared[name].Pos, "option %s cannot be combined with %s: %s; remove one", c.option, c.other, c.reason)
		}
	}
	return errs
}
