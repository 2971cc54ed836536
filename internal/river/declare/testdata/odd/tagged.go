//go:build enterprise

package odd

import "github.com/riverqueue/river"

var _ = river.InsertOpts{MaxAttempts: 1}
