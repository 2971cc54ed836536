package declare

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

const (
	needsRiver      = "fails under the adapter, so a worker that calls it must change or stay in River: "
	writeMiddleware = "write a framework.Middleware"
)

// lacking says what to do about the parts of River that do not come along.
var lacking = map[string]string{
	"ClientFromContext":        needsRiver + "give the worker a client as a field",
	"ClientFromContextSafely":  needsRiver + "give the worker a client as a field",
	"JobCompleteTx":            needsRiver + "write a handler for delivery = 'transactional'",
	"RecordOutput":             needsRiver + "declare a result",
	"MetadataSet":              needsRiver + "keep the value in a table of your own",
	"ResumableStep":            needsRiver + "make each step a queue, joined by on_finish",
	"ResumableSetStepTx":       needsRiver + "make each step a queue, joined by on_finish",
	"ResumableStepCursor":      needsRiver + "keep the cursor in a table of your own",
	"ResumableSetCursor":       needsRiver + "keep the cursor in a table of your own",
	"ResumableSetStepCursorTx": needsRiver + "keep the cursor in a table of your own",
	"NewPeriodicJob":           "was not carried over; give its queue a cron option, and then remove it from River",
	"ErrJobCancelledRemotely":  "is never the cause of a context under the adapter; look for context.Canceled",
}

// configAdvice says where the fields of River's Config go, which hold for all kinds and so are not read.
var configAdvice = map[string]string{
	"MaxAttempts": "set each queue's max_attempts", "JobTimeout": "set each queue's timeout", "RetryPolicy": "set each queue's backoff",
	"Queues": "set each queue's concurrency, which is 100", "CompletedJobRetentionPeriod": "set each queue's retain",
	"CancelledJobRetentionPeriod": "set each queue's retain_cancelled", "DiscardedJobRetentionPeriod": "set each queue's retain_dead",
	"ErrorHandler": writeMiddleware, "Middleware": writeMiddleware, "WorkerMiddleware": writeMiddleware, "Hooks": writeMiddleware, "Plugins": writeMiddleware,
	"JobInsertMiddleware": "do its work before Enqueue", "RescueStuckJobsAfter": "set each queue's lease", "PeriodicJobs": "give their queues a cron option",
	"Logger": "set that of framework.Config", "SoftStopTimeout": "set the DrainTimeout of framework.Config", "Schema": "pass --schema to `qgen move river`",
}

func (f *finder) noteConfig(set setting) {
	if set.name != "Workers" {
		f.notef(set.value.Pos(), "Config.%s was not carried over; %s", set.name, cmp.Or(configAdvice[set.name], "it holds only for the jobs that stay in River"))
	}
}

// noteName lists a use of a part of River that does not come along.
func (f *finder) noteName(name *ast.Ident, used types.Object) {
	var receiver types.Type
	if fn, ok := used.(*types.Func); ok && fn.Signature().Recv() != nil {
		receiver = fn.Signature().Recv().Type()
	}
	operates := slices.ContainsFunc([]string{"Job", "Queue", "Subscribe"}, func(prefix string) bool { return strings.HasPrefix(name.Name, prefix) })
	switch {
	case inRiver(used) && lacking[name.Name] != "":
		f.notef(name.Pos(), "river.%s %s", name.Name, lacking[name.Name])
	case fromRiver(receiver, "Client") != nil && operates:
		f.notef(name.Pos(), "Client.%s does not reach a job that has moved; use the generated client, or the commands", name.Name)
	case used.Pkg().Path() == riverPath+"/riverlog" && !f.saidLogs:
		f.saidLogs = true
		f.notef(name.Pos(), "under the adapter riverlog writes to slog's default logger, and keeps nothing with the message; a job that has logs moves only to a queue with river_metadata jsonb, or with --drop-metadata")
	}
}

// noteSnoozes lists a string or a field that names the count which River keeps in a job's metadata.
func (f *finder) noteSnoozes(node ast.Node, text string) {
	if strings.EqualFold(strings.Trim(text, "`\""), "snoozes") || strings.Contains(text, `json:"snoozes`) {
		f.notes.Addf(f.linePos(node.Pos()), "snoozes are counted only in a queue with river_metadata jsonb, and by a worker that has the middleware fromriver.CountSnoozes")
	}
}

// jobAdvice is for the fields of a job that the adapter cannot fill as River does.
var jobAdvice = map[string]string{
	"Queue": "is the name of this queue", "AttemptedBy": "is empty", "UniqueKey": "is empty", "UniqueStates": "is empty",
	"Errors": "has the right length, but not the texts or the times",
}

// noteMethods lists the methods of the arguments and of their workers that the declaration does not hold.
func (d *draft) noteMethods(u *use) {
	for selection := range types.NewMethodSet(types.NewPointer(d.args.Type())).Methods() {
		switch m := selection.Obj(); {
		case m.Name() == "KindAliases":
			d.notef(m.Pos(), "jobs of its other kinds move with `qgen move river --kind ALIAS=QUEUE`")
		case m.Name() == "Hooks", m.Name() == "Plugins":
			d.notef(m.Pos(), "of its %s, those around work run only under fromriver.Handler, and those around inserts do not run", m.Name())
		case m.Exported() && m.Name() != "InsertOpts" && strings.HasSuffix(m.Name(), "Opts"): // as River Pro names them
			d.notef(m.Pos(), "its %s were not read; declare what they say yourself", m.Name())
		}
	}
	for _, worker := range u.workers {
		for _, own := range [][2]string{{"Timeout", "set timeout"}, {"NextRetry", "set backoff"}, {"Middleware", writeMiddleware}} {
			if m := method(worker, own[0]); m != nil && !inRiver(m) {
				d.notef(m.Pos(), "its worker's %s holds only under fromriver.Handler; for a handler of your own, %s", own[0], own[1])
			}
		}
	}
}
