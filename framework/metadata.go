package framework

import (
	"context"
	"maps"

	"github.com/qgen-go/qgen/framework/internal/metadata"
)

// Metadata is a few strings, such as a request's id or a tenant, that go from a
// producer's context to the handler's. A queue keeps them if it declares metadata = true.
// Keys and values together take up to 2,000 bytes, and an empty value is the same as none.
type Metadata map[string]string

// WithMetadata returns a context that has pairs as well as its own. Messages that are enqueued with it carry them.
func WithMetadata(ctx context.Context, pairs Metadata) context.Context {
	return metadata.With(ctx, pairs)
}

// MetadataFrom returns a copy of a context's metadata. A handler's context has that of
// its message or, for a batch, the pairs that all of its messages share.
func MetadataFrom(ctx context.Context) Metadata { return maps.Clone(metadata.From(ctx)) }

// MetadataHook returns a hook that gives each call's messages what take finds in the producer's context.
// Where that is empty they keep the context's own, so that a handler's messages inherit from the one that it handles.
func MetadataHook(take func(context.Context) Metadata) EnqueueHook {
	return func(ctx context.Context, _ EnqueueCall, next func(context.Context, string) error) error {
		pairs := maps.Clone(take(ctx))
		maps.DeleteFunc(pairs, func(_, value string) bool { return value == "" })
		return next(WithMetadata(ctx, pairs), "")
	}
}
