// Package project finds a user's project and reads its settings.
package project

import (
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Project is a folder that holds declarations, inside a Go module. Its folders
// and files are relative to Dir, with forward slashes.
type Project struct {
	Dir        string // absolute; where qgen.yaml is, or would be
	ModuleDir  string // absolute; where go.mod is
	ImportPath string // of Dir

	Namespace  string
	Schema     string // folder of declarations
	Queries    string // folder of statements
	Gen        string // folder of generated Go
	Package    string // its package name
	Migrations string // folder of migration files, inside Gen so that it can be embedded
	Format     Format
	AppSchema  []string // the application's own schema files, in the order to read them
	AppPaths   []string // the files, folders and globs that those were found under
	Types      []TypeOverride
	Producers  []Producer
	Wire       *bool // whether to generate a ProviderSet; nil if qgen.yaml does not say
}

// Format is the tool that migration files are written for.
type Format string

// The migration formats. qgen's own migrator reads all three.
const (
	Native        Format = "qgen"
	Goose         Format = "goose"
	GolangMigrate Format = "golang-migrate"
)

// TypeOverride gives a column a Go type of the user's.
type TypeOverride struct {
	Pos    diag.Pos
	Queue  string
	Column string
	Type   model.GoType
}
