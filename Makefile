# `make` regenerates, lints and tests.

MODULES  := . bench internal/testing/tooltest
PROJECTS := $(wildcard examples/*) $(addprefix internal/testing/fixture/,. faults river producers) bench
GOLANGCI ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2

# The versions of PostgreSQL that qgen supports. Tests that run as root start it as another user, who must be able to read it.
VERSIONS     ?= 14 15 16 17 18
VERSIONS_DIR ?= /tmp/qgen-postgres-$(shell id -u)
RUNTIME      := ./framework/... ./internal/ops/admin

.PHONY: all generate lint test test-tools test-slow test-faults test-race test-pgbouncer test-river test-versions test-citus
.NOTPARALLEL:

all: generate lint test

# The runtime's own statements are plain sqlc, which the command has linked in.
generate:
	go run ./cmd/qgen __sqlc generate -f internal/control/sqlc.yaml
	for project in $(PROJECTS); do go run ./cmd/qgen generate $$project || exit 1; done

lint:
	for module in $(MODULES); do (cd $$module && go build -o /dev/null ./... && go vet -tags pgbouncer,slow ./... && go mod tidy -diff && $(GOLANGCI) run) || exit 1; done
	GOOS=windows go vet ./internal/pg/localpg

test:
	go test ./...

# These need PgBouncer, Chromium, npm, a Python with psycopg and mypy (named by PYTHON, or else python3), and the modules of other tools.
test-tools:
	go test -tags pgbouncer -run 'PgBouncer|Pooler' ./framework/internal/integration ./internal/testing/pgbouncer
	cd internal/testing/tooltest && go test -parallel=4 ./...

# These would take CI past its time.
test-slow:
	go test -count=1 -p=1 -tags slow ./cmd/qgen ./framework/dashboard ./internal/testing/faults ./internal/testing/compat

test-faults:
	go run ./internal/testing/faults

# One package at a time, here and below: the tests have one-second leases. The simulation runs one
# thing at a time, and the detector would use up the memory, as it never frees what it keeps for a coroutine.
test-race:
	go test -race -p=1 $$(go list $(RUNTIME) | grep -v /simulation)

test-pgbouncer:
	QGEN_TEST_PGBOUNCER=1 go test -tags pgbouncer -count=1 ./framework/internal/integration

# The PostgreSQL that the tests find has to have Citus installed.
test-citus:
	QGEN_TEST_CITUS=1 go test -count=1 -p=1 -parallel=2 -timeout=20m -run 'Citus|Shard|Spread|TwoPhases|Rebalance|EveryPair' \
		./framework/internal/integration ./internal/compiler/plan ./internal/compiler/generate ./internal/cli ./internal/ops/doctor
	go run ./internal/testing/faults -citus -faults 54 -messages 0

# go.mod requires the oldest River that works.
RIVER := v0.51.2
test-river:
	dir=$$(mktemp -d) && trap 'rm -rf $$dir' EXIT && cp go.mod go.sum $$dir && \
		go get -modfile=$$dir/go.mod github.com/riverqueue/river@$(RIVER) && \
		GOFLAGS="$$(go env GOFLAGS) -modfile=$$dir/go.mod -mod=mod -tags=newestriver" \
			go test -count=1 -p=1 ./framework/fromriver ./internal/river/... ./examples/fromriver/...

test-versions: $(VERSIONS:%=$(VERSIONS_DIR)/pg%/bin/postgres)
	for version in $(VERSIONS); do \
		DATABASE_URL= QGEN_POSTGRES_BIN=$(VERSIONS_DIR)/pg$$version/bin \
			go test -count=1 ./... || exit 1; \
	done

$(VERSIONS_DIR)/pg%/bin/postgres:
	micromamba create --yes --quiet --prefix $(VERSIONS_DIR)/pg$* --override-channels --channel conda-forge 'postgresql=$*'
