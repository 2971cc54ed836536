// Package metadata carries a few strings from a producer's context, through a message, to its handler's.
package metadata

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/store/row"
)

type key struct{}

// From returns the metadata of a context, which must not be changed.
func From(ctx context.Context) map[string]string {
	pairs, _ := ctx.Value(key{}).(map[string]string)
	return pairs
}

// With returns a context that has pairs as well as its own. An empty value removes its key.
func With(ctx context.Context, pairs map[string]string) context.Context {
	if len(pairs) == 0 {
		return ctx
	}
	merged := map[string]string{}
	maps.Copy(merged, From(ctx))
	maps.Copy(merged, pairs)
	maps.DeleteFunc(merged, func(_, value string) bool { return value == "" })
	return context.WithValue(ctx, key{}, merged)
}

// Encode returns the JSON that a message stores, which is empty if there are no pairs.
func Encode(pairs map[string]string) (string, error) {
	if len(pairs) == 0 {
		return "", nil
	}
	size := 0
	for name, value := range pairs {
		if size += len(name) + len(value); size > row.MetadataBytes {
			return "", fmt.Errorf("the metadata is over the limit of %d bytes; put what is large in a column of the message", row.MetadataBytes)
		}
		if !storable(name) || !storable(value) {
			return "", fmt.Errorf("the metadata %q is not text that PostgreSQL can store; use UTF-8 with no NUL", name)
		}
	}
	text, err := json.Marshal(pairs)
	return string(text), err
}

func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// Decode reads what a message stores. Plain SQL can write any JSON there, of which only an object's strings count.
func Decode(text string) map[string]string {
	var pairs map[string]string
	_ = json.Unmarshal([]byte(text), &pairs) // it goes on past a value of another type, and leaves that empty
	maps.DeleteFunc(pairs, func(_, value string) bool { return value == "" })
	return pairs
}
