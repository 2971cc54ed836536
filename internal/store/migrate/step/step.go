// Package step is the format of a migration file, which the planner writes and
// the migrator reads.
//
// A file is one step: either a transaction that enters itself in the ledger, or
// a single concurrent index build, which the next transaction confirms. Its body
// and checksum are the same whichever tool it is written for.
//
// A file's name begins with its version: the step's number, which counts from 1,
// and then as a rule nine digits of its checksum. goose and golang-migrate know a
// migration by its version alone, and would pass over another that shared it.
package step

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Step is one migration file.
type Step struct {
	Name     string
	Number   int
	SQL      string // the body, without any tool's directives
	Checksum string
	// Index and Table are set for a concurrent build. They are qualified SQL names.
	Index, Table string
}

// Unsealed stands for the checksum in a body that is given to [Seal].
const Unsealed = "checksum => ''"

// Why a file cannot be used.
var (
	ErrForeign = errors.New("qgen did not write this file; move it to a folder of the application's own migrations")
	ErrEdited  = errors.New("this migration was edited after it was generated; restore it from version control, " +
		"then make the change in the declarations and run `qgen generate`")
)

const identifier = `(?:\w+|"(?:[^"]|"")+")`

// QualifiedName is a pattern for a name with its namespace.
const QualifiedName = identifier + `\.` + identifier

// Users' text never starts a line, so it cannot match the anchored patterns.
var (
	fileName  = regexp.MustCompile(`^(?:(\d{4,9})\d{9}|(\d{1,9}))_.*\.sql$`)
	directive = regexp.MustCompile(`(?m)^-- \+goose .*\n`)
	checksum  = regexp.MustCompile(`(?m)^(?:--)? +checksum => '([0-9a-f]*)'`)
	build     = regexp.MustCompile(`(?m)^CREATE (?:UNIQUE )?INDEX CONCURRENTLY IF NOT EXISTS (` +
		identifier + `) ON (` + identifier + `)\.(` + identifier + `) `)
)

// Seal writes the checksum of body in place of [Unsealed].
func Seal(body string) string {
	at := checksum.FindStringSubmatchIndex(body)
	before, after := body[:at[2]], body[at[3]:]
	sum := sha256.Sum256([]byte(before + after))
	return before + hex.EncodeToString(sum[:16]) + after
}

// Parse reads a file of any format. A byte-order mark, the kind of line ending
// and blank space at the end do not count as edits.
func Parse(name string, content []byte) (Step, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	text = directive.ReplaceAllString(strings.TrimRight(text, " \t\n")+"\n", "")
	number, sum := fileName.FindStringSubmatch(name), checksum.FindStringSubmatch(text)
	if number == nil || sum == nil {
		return Step{}, ErrForeign
	}
	if Seal(text) != text {
		return Step{}, ErrEdited
	}
	s := Step{Name: name, SQL: text, Checksum: sum[1]}
	s.Number, _ = strconv.Atoi(number[1] + number[2]) // nine digits always fit
	if m := build.FindStringSubmatch(text); m != nil {
		s.Index, s.Table = m[2]+"."+m[1], m[2]+"."+m[3]
	}
	return s, nil
}

// Version is what the name of the step's file begins with.
func (s Step) Version() string {
	sum, _ := strconv.ParseUint(s.Checksum[:16], 16, 64) // Parse has checked it
	return fmt.Sprintf("%04d%09d", s.Number, sum%1e9)
}

// IsMigration reports whether a file in the migrations folder has to be a step.
func IsMigration(name string) bool {
	return strings.HasSuffix(name, ".sql") && !strings.HasPrefix(name, ".")
}
