package emit

import (
	"path"

	"github.com/qgen-go/qgen/internal/compiler/project"
)

// Wire renders the one file that imports google/wire.
func Wire(p *project.Project) (files map[string][]byte, err error) {
	e := &emitter{imports: newImports(p), pkg: p.Package, files: map[string][]byte{}}
	// Not wire.go, which is what users call a file of their own.
	e.goFile(path.Join(p.Gen, "providers.wire.go"), "", render(e, "wire.go.tmpl", p))
	return e.files, e.err
}
