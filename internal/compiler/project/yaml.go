package project

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// config is qgen.yaml while it is read.
type config struct {
	*Project
	errs diag.List
	set  map[string]*yaml.Node // the value of each setting given
}

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// document returns the root of the file's one document, or nil if it has none.
func (c *config) document(text string) *yaml.Node {
	text = strings.ReplaceAll(text, "\u00a0", " ") // as in text pasted from a web page
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			pos, message := diag.Pos{File: configName}, err.Error()
			if match := yamlError.FindStringSubmatch(message); match != nil {
				pos.Line, _ = strconv.Atoi(match[1])
				pos.Column, message = 1, match[2]
			}
			if strings.Contains(text, "\n\t") {
				message += "; indent with spaces, not tabs"
			} else if strings.Contains(text, "```") {
				message += "; remove the ``` lines"
			}
			c.errs.Addf(pos, "invalid YAML: %s", message)
			return nil
		case isNull(doc.Content[0]):
		case root != nil:
			c.errs.Addf(position(&doc), "a second document would not be read; remove the --- line")
		default:
			root = doc.Content[0]
		}
	}
}

// pairs calls visit for each entry of a mapping.
func (c *config) pairs(node *yaml.Node, example string, visit func(key, value *yaml.Node)) {
	if node == nil || isNull(node) {
		return
	}
	if node.Kind != yaml.MappingNode {
		c.errs.Addf(position(node), "expected lines such as `%s`", example)
		return
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if first := seen[key.Value]; first != nil {
			c.errs.Addf(position(key), "%s is set twice; remove this or the one at %s", key.Value, position(first))
			continue
		}
		seen[key.Value] = key
		visit(key, resolve(node.Content[i+1]))
	}
}

// text reads a single value.
func (c *config) text(key string, node *yaml.Node) (string, bool) {
	if node.Kind != yaml.ScalarNode || isNull(node) || strings.TrimSpace(node.Value) == "" {
		c.errs.Addf(position(node), "%s: expected a single value", key)
		return "", false
	}
	return strings.TrimSpace(node.Value), true
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func position(node *yaml.Node) diag.Pos {
	return diag.Pos{File: configName, Line: node.Line, Column: node.Column}
}
