package dashboard_test

import "github.com/qgen-go/qgen/internal/testing/pgtest"

// database stands for your own pool, after its migrations.
var database = pgtest.ForExample
