package scaffold

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/generate/gomod"
	"github.com/qgen-go/qgen/internal/compiler/project"
)

// bareClaimed are the paths in a project's folder that InitBare or generate fills.
var bareClaimed = []string{"qgen.yaml", "schema", "queries", "gen", "sqlc.yaml"}

const bareDeclaration = `-- A greeting for one person.
CREATE TABLE queue.greet (
    -- Who to greet.
    name text NOT NULL
) WITH (max_attempts = 5, timeout = '30s');
`

// Bare describes a project that has only its settings and a declaration.
type Bare struct {
	Result
	Files      []string // absolute
	ImportPath string   // of Dir
	Format     project.Format
	GoTool     bool // goose is a tool in go.mod
}

// InitBare adds qgen.yaml and a declaration to the module around dir, in dir or in a
// folder of its own inside dir. An empty format is that of the module's migration tool.
func InitBare(dir string, format project.Format) (Bare, error) {
	if !slices.Contains([]project.Format{"", project.Native, project.Goose, project.GolangMigrate}, format) {
		return Bare{}, fmt.Errorf("--migrations cannot be %q; expected qgen, goose or golang-migrate", format)
	}
	p, err := barePlace(dir)
	if err != nil {
		return Bare{}, err
	}
	signs, err := readSigns(p.moduleDir)
	if err != nil {
		return Bare{}, err
	}
	b := builder{place: p}
	if format == "" {
		var why string
		if format, why, err = signs.choose(); err != nil {
			return Bare{}, err
		}
		b.notef("%s.", why)
	}
	if p.taken != "" {
		b.notef("%s is taken, so the project has a folder of its own, %s/.", p.taken, ownFolder)
	}
	settings, declaration := filepath.Join(p.dir, "qgen.yaml"), filepath.Join(p.dir, "schema", "greet.sql")
	if err = b.create(settings, bareSettings(p, format, signs.folders[format])); err == nil {
		err = b.create(declaration, []byte(bareDeclaration))
	}
	if err != nil {
		return Bare{}, errors.Join(err, b.undo())
	}
	return Bare{Result{Dir: p.dir, Notes: b.notes}, []string{settings, declaration}, p.importPath, format, signs.goTool}, nil
}

func barePlace(dir string) (place, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return place{}, err
	}
	outside := fmt.Errorf("%s is in no Go module of yours, and --bare adds to one; run `go mod init` first, or leave out --bare to make a whole project", dir)
	if gomod.Root(dir) == "" {
		return place{}, outside
	}
	p, err := choosePlaceFor(bareClaimed, dir, "")
	if err == nil && p.newModule {
		return place{}, outside
	}
	return p, err
}

// bareSettings leaves app_schema as a comment: a first queue needs none of it, and the folder may be another database's.
func bareSettings(p place, format project.Format, folders []string) []byte {
	text := fmt.Appendf(nil, `# This file marks the folder of a qgen project.

# The tool that the files in gen/migrations are written for: qgen, goose or golang-migrate.
migrations: %s
`, format)
	if len(folders) > 0 {
		if folder, err := filepath.Rel(p.dir, filepath.Join(p.moduleDir, folders[0])); err == nil {
			text = fmt.Appendf(text, "\n# To use the application's tables and types in declarations and queries:\n# app_schema: %s\n", strconv.Quote(filepath.ToSlash(folder)))
		}
	}
	return text
}
