package project

import (
	"errors"
	"fmt"
	"go/token"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/module"

	"github.com/qgen-go/qgen/internal/store/model"
)

var predeclared = strings.Fields(`bool string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune float32 float64`)

// typeOverride reads one entry of the types setting.
func (c *config) typeOverride(key, node *yaml.Node) {
	queue, column, _ := strings.Cut(key.Value, ".")
	if queue == "" || column == "" {
		c.errs.Addf(position(key), "types: expected a queue and a column, such as send_email.payload; got %q", key.Value)
		return
	}
	if queue == c.Namespace && strings.Contains(column, ".") {
		queue, column, _ = strings.Cut(column, ".")
	}
	value, ok := c.text("types: "+key.Value, node)
	if !ok {
		return
	}
	goType, err := parseGoType(value)
	if err == nil && goType.Import == path.Join(c.ImportPath, c.Gen) {
		err = errors.New("the generated package cannot import itself; declare the type in another")
	}
	if err != nil {
		c.errs.Addf(position(node), "types: %s: %v", key.Value, err)
		return
	}
	c.Types = append(c.Types, TypeOverride{Pos: position(key), Queue: queue, Column: column, Type: goType})
}

func parseGoType(value string) (model.GoType, error) {
	if slices.Contains(predeclared, value) {
		return model.GoType{Name: value}, nil
	}
	if strings.HasPrefix(value, "*") || strings.HasPrefix(value, "[]") {
		return model.GoType{}, fmt.Errorf("name the type without * or [], which qgen adds for NULL and arrays; got %q", value)
	}
	dot := strings.LastIndexByte(value, '.')
	importPath, name := value[:max(dot, 0)], value[dot+1:]
	if module.CheckImportPath(importPath) != nil || !token.IsIdentifier(name) || !token.IsExported(name) {
		return model.GoType{}, fmt.Errorf("expected an import path and an exported type, such as example.com/shop/mail.Payload; got %q", value)
	}
	return model.GoType{Import: importPath, Name: name}, nil
}
