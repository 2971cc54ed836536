package model

import (
	"github.com/qgen-go/qgen/internal/store/ending"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Result is a composite type that handlers or steps return. It is not created in the
// database. Each field of a handler's is a nullable column of the queue, named by ResultColumn.
type Result struct {
	Pos    diag.Pos
	Name   string
	GoName string
	Doc    string
	Fields []*Column // all NotNull, which is how they look in Go
}

// ResultColumn is the name of the column that holds a field of the result.
func ResultColumn(field *Column) string { return "q_result_" + field.Name }

// FollowUp is the message that another queue gets when one finishes.
type FollowUp struct {
	Option string // on_finish or on_failure
	Queue  *Queue
	Fills  []Fill // its other columns take their defaults
}

// Fill says where a column of a follow-up gets its value.
type Fill struct {
	Target *Column
	From   ending.Source
	Column *Column // of the message or of the result, for those sources
}
