package generate

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/emit"
	"github.com/qgen-go/qgen/internal/compiler/generate/sqlc"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// changes holds the new content of each file that differs, and nil for one to remove.
type changes map[string][]byte

func (c changes) names() []string { return slices.Sorted(maps.Keys(c)) }

func (c changes) removed() []string {
	return slices.DeleteFunc(c.names(), func(name string) bool { return c[name] != nil })
}

// compare works out what has to change on disk. It refuses to replace a file that qgen did not write.
func compare(p *project.Project, code map[string][]byte, planned plan.Output) (changes, error) {
	existing, err := readOutput(p)
	if err != nil {
		return nil, err
	}
	diff := changes{}
	var errs diag.List
	for name, old := range existing {
		_, wanted := code[name]
		switch {
		case ours(name, old, existing):
			if !wanted {
				diff[name] = nil
			}
		case slices.ContainsFunc(p.Producers, func(producer project.Producer) bool { return producer.File == name }):
			errs.Addf(diag.Pos{File: name}, "qgen.yaml has this file among its producers, and qgen did not write the one that is there; move it, or name another")
		case wanted:
			errs.Addf(diag.Pos{File: name}, "qgen has to write this file, and did not write the one that is there; move it, or give qgen a folder of its own with `qgen init FOLDER`")
		case path.Dir(name) == p.Queries && strings.HasSuffix(name, emit.StatementSuffix):
			errs.Addf(diag.Pos{File: name}, "names that end in %s are for qgen's own statements; rename the file", emit.StatementSuffix)
		}
	}
	wanted := maps.Clone(code)
	wanted[recordFile(p)] = planned.Record
	for name, content := range wanted {
		if old, ok := existing[name]; !ok || !bytes.Equal(old, content) {
			diff[name] = content
		}
	}
	for _, name := range planned.Remove {
		diff[path.Join(p.Migrations, name)] = nil
	}
	for name, content := range planned.New {
		diff[path.Join(p.Migrations, name)] = content
	}
	return diff, errs.Err()
}

// readOutput reads the files in the places that qgen writes to, but for the
// migrations. Line endings that a checkout changed do not count as a change.
func readOutput(p *project.Project) (map[string][]byte, error) {
	dir := os.DirFS(p.Dir)
	names := []string{emit.SqlcConfig}
	for _, folder := range append(emit.SqlcDirs(p), p.Gen, p.Queries) {
		more, err := filesIn(dir, folder)
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	for _, producer := range p.Producers {
		names = append(names, producer.File)
	}
	files := map[string][]byte{}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(p.Dir, filepath.FromSlash(name)))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if file, err := source.Decode(name, content); err == nil {
			content = []byte(file.Text)
		}
		files[name] = content
	}
	return files, nil
}

// ours reports whether qgen wrote a file. One of sqlc's counts only if qgen
// also wrote sqlc's settings, and not in the generated package itself.
func ours(name string, content []byte, existing map[string][]byte) bool {
	marked := func(content []byte, marker string) bool {
		first, _, _ := bytes.Cut(content, []byte("\n"))
		return bytes.HasSuffix(first, []byte(marker))
	}
	config, configured := existing[emit.SqlcConfig]
	folder := path.Base(path.Dir(name))
	return marked(content, emit.Marker) ||
		marked(content, sqlc.Marker) && (folder == "stmt" || folder == "db" && configured && marked(config, emit.Marker))
}

// filesIn lists the files directly in a folder, which need not exist.
func filesIn(dir fs.FS, folder string) (names []string, err error) {
	entries, err := fs.ReadDir(dir, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names, err
}
