// Package time has the name of a package that generated code imports.
package time

type Layout struct{ Columns int }

type Count int32
