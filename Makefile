# `make` regenerates, lints and tests.

MODULES  := . bench internal/tooltest
PROJECTS := $(wildcard examples/*) framework/internal/fixture internal/faults/project bench
GOLANGCI ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: all generate lint test
.NOTPARALLEL:

all: generate lint test

# The runtime's own statements are plain sqlc, which the command has linked in.
generate:
	go run ./cmd/qgen __sqlc generate
	for project in $(PROJECTS); do go run ./cmd/qgen generate $$project || exit 1; done

lint:
	for module in $(MODULES); do (cd $$module && go build -o /dev/null ./... && go vet ./... && go mod tidy -diff && $(GOLANGCI) run) || exit 1; done

test:
	go test ./...
	cd internal/tooltest && go test ./...
