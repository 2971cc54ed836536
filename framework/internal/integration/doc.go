// Package integration tests the runtime as a whole, through the generated code of
// internal/testing/fixture and on real PostgreSQL. It has only tests.
package integration
