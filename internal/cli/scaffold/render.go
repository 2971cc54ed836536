package scaffold

import (
	"bytes"
	"embed"
	"go/format"
	"io/fs"
	"path"
	"strings"
	"text/template"
)

//go:embed all:templates
var templates embed.FS

// file is one of a new project's files.
type file struct {
	name string // relative to the project's folder, with forward slashes
	text []byte
}

// render fills in the templates. importPath has passed module.CheckImportPath,
// so it needs no escaping in Go or Markdown.
func render(importPath string) ([]file, error) {
	data := struct{ Name, ImportPath string }{path.Base(importPath), importPath}
	var files []file
	err := fs.WalkDir(templates, "templates", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		tmpl, err := template.ParseFS(templates, name)
		if err != nil {
			return err
		}
		var out bytes.Buffer
		if err := tmpl.Execute(&out, data); err != nil {
			return err
		}
		f := file{strings.TrimSuffix(strings.TrimPrefix(name, "templates/"), ".tmpl"), out.Bytes()}
		if path.Ext(f.name) == ".go" {
			// The order of imports depends on the module's path.
			if f.text, err = format.Source(f.text); err != nil {
				return err
			}
		}
		files = append(files, f)
		return nil
	})
	return files, err
}
