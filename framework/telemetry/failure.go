package telemetry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// firstFailure returns err, or a batch's first failure, or nil if nothing failed. A snooze, a suspension or a cancellation is no failure.
func firstFailure(err error) error {
	if each, ok := outcome.Find[framework.BatchErrors](err); ok {
		for _, err := range each {
			if failure := firstFailure(err); failure != nil {
				return failure
			}
		}
		return nil
	}
	if request, ok := outcome.Find[*outcome.Request](err); ok && (request.Kind == outcome.Snooze || request.Kind == outcome.Suspend || request.Kind == outcome.Cancel) {
		return nil
	}
	return err
}

// errorType names the class of a failure in ctx. It is a label, so it takes few values and none from the error's text.
func errorType(ctx context.Context, err error) string {
	switch request, asked := errors.AsType[*outcome.Request](err); {
	case asked && request.Kind == outcome.Throttled:
		return "throttled"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "timeout"
	case errors.Is(err, context.Canceled):
		return "cancelled"
	}
	if code := sqlstate.Code(err); code != "" {
		return code
	}
	for ; err != nil; err = errors.Unwrap(err) {
		name := fmt.Sprintf("%T", err)
		if name != "*outcome.Request" && !strings.HasPrefix(name, "*fmt.") && !strings.HasPrefix(name, "*errors.") {
			return name
		}
	}
	return "_OTHER"
}
