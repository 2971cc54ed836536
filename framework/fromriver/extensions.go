package fromriver

import (
	"context"
	"log/slog"
	"reflect"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivershared/baseservice"
	"github.com/riverqueue/river/rivertype"
)

// extensions are the hooks and plugins of a kind's arguments that run around its work.
type extensions struct {
	begins     []rivertype.HookWorkBegin
	ends       []workEnd
	middleware []rivertype.WorkerMiddleware
}

type workEnd = func(context.Context, *rivertype.JobRow, error) error

func extensionsOf(args river.JobArgs) (e extensions) {
	for _, plugin := range pluginsOf(args) {
		e.addHook(plugin)
		if middleware, ok := plugin.(rivertype.WorkerMiddleware); ok {
			e.middleware = append(e.middleware, middleware)
		}
	}
	if args, ok := args.(river.JobArgsWithHooks); ok {
		for _, hook := range args.Hooks() {
			e.addHook(hook)
		}
	}
	return e
}

func (e *extensions) addHook(hook any) {
	initService(hook)
	if begin, ok := hook.(rivertype.HookWorkBegin); ok {
		e.begins = append(e.begins, begin)
	}
	if _, ok := hook.(rivertype.HookWorkEnd); !ok {
		return
	}
	switch hook := hook.(type) {
	case interface {
		WorkEnd(context.Context, *rivertype.JobRow, error) error
	}:
		e.ends = append(e.ends, hook.WorkEnd)
	case interface {
		WorkEnd(context.Context, error) error // before River 0.24
	}:
		e.ends = append(e.ends, func(ctx context.Context, _ *rivertype.JobRow, err error) error { return hook.WorkEnd(ctx, err) })
	}
}

// initService gives a logger and a clock to a value that embeds River's BaseService, unless River's client has.
func initService(value any) {
	if service, ok := value.(baseservice.WithBaseService); ok && service.GetBaseService().Logger == nil {
		baseservice.Init(baseservice.NewArchetype(slog.Default()), service)
	}
}

// pluginsOf calls the arguments' Plugins method, whose type cannot be named here, as River has had it only since 0.42.
func pluginsOf(args river.JobArgs) (plugins []any) {
	method := reflect.ValueOf(args).MethodByName("Plugins")
	if !method.IsValid() || method.Type().String() != "func() []rivertype.Plugin" {
		return nil
	}
	for _, plugin := range method.Call(nil)[0].Seq2() {
		plugins = append(plugins, plugin.Interface())
	}
	return plugins
}
