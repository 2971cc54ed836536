package project

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// Language is one that a producer can be written in, other than Go.
type Language string

// The languages.
const (
	TypeScript Language = "typescript"
	Python     Language = "python"
)

// Producer is a file to write a client to. It can be outside the project's folder.
type Producer struct {
	Language Language
	File     string
}

var producerFiles = map[Language]struct {
	example    string
	extensions []string
}{
	TypeScript: {"../web/src/queues.ts", []string{".ts", ".mts", ".cts"}},
	Python:     {"../app/queues.py", []string{".py"}},
}

func (c *config) producer(key, node *yaml.Node) {
	language := Language(key.Value)
	files, known := producerFiles[language]
	if !known {
		c.errs.Addf(position(key), "producers: unknown language %q%s", key.Value, diag.Expected(key.Value, []string{string(TypeScript), string(Python)}))
		return
	}
	setting := "producers: " + key.Value
	value, ok := c.text(setting, node)
	switch name := slashed(value); {
	case !ok:
	case path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.Contains(name, ":"):
		c.errs.Addf(position(node), "%s: expected a path from the project's folder, such as %s; got %q", setting, files.example, value)
	case !slices.Contains(files.extensions, path.Ext(name)) || strings.HasSuffix(name, ".d"+path.Ext(name)):
		c.errs.Addf(position(node), "%s: expected the name of a source file, such as %s; got %q", setting, files.example, value)
	case within(name, c.Gen+"/migrations"):
		c.errs.Addf(position(node), "%s: %s is for migrations alone; choose another folder", setting, c.Gen+"/migrations")
	default:
		c.Producers = append(c.Producers, Producer{language, name})
	}
}
