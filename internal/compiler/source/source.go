// Package source reads users' files as clean text, however an editor saved them.
package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// File is a decoded file.
type File struct {
	Name  string // as diagnostics show it
	Text  string // UTF-8 with line feeds and no byte-order mark
	lines []int  // the offset at which each line starts
}

// Read reads and decodes the file name, which is relative to dir and has
// forward slashes. Its error is a diag.List.
func Read(dir, name string) (*File, error) {
	data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(name)))
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, diag.List{{Pos: diag.Pos{File: name}, Message: "cannot read the file: " + err.Error()}}
	}
	return Decode(name, data)
}

const notText = "this is not UTF-8 or UTF-16 text; save the file as UTF-8"

// Decode turns UTF-8 or UTF-16 with any line endings into a File. Its error is a diag.List.
func Decode(name string, data []byte) (*File, error) {
	text, converted, err := toUTF8(data)
	if err != nil {
		return nil, diag.List{{Pos: diag.Pos{File: name}, Message: notText}}
	}
	text = strings.TrimLeft(text, "\ufeff")
	text = strings.TrimRight(text, "\x1a") // the end-of-file mark of DOS tools
	f := &File{Name: name, Text: lineEnds.Replace(text), lines: []int{0}}
	for i, r := range f.Text {
		switch {
		case r == '\n':
			f.lines = append(f.lines, i+1)
		case r == 0, r == utf8.RuneError && (converted || !strings.HasPrefix(f.Text[i:], "\ufffd")):
			// A legacy code page cannot be told from its bytes, and a wrong
			// guess would alter labels and defaults.
			return nil, diag.List{{Pos: f.Pos(i), Message: notText}}
		}
	}
	return f, nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Line is the number of the line that holds a byte offset.
func (f *File) Line(offset int) int {
	line, _ := slices.BinarySearch(f.lines, offset+1)
	return line
}

// Pos is the position of a byte offset.
func (f *File) Pos(offset int) diag.Pos {
	offset = min(max(offset, 0), len(f.Text))
	line := f.Line(offset)
	return diag.Pos{File: f.Name, Line: line, Column: utf8.RuneCountInString(f.Text[f.lines[line-1]:offset]) + 1}
}
