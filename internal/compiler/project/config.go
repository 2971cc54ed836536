package project

import (
	"errors"
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/module"

	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var keys = []string{"namespace", "schema", "queries", "gen", "package", "migrations", "app_schema", "types", "wire", "producers"}

// configure reads qgen.yaml, if there is one, over the defaults.
func (p *Project) configure() error {
	c := &config{Project: p, set: map[string]*yaml.Node{}}
	if exists(filepath.Join(p.Dir, configName)) {
		file, err := source.Read(p.Dir, configName)
		if err != nil {
			return err
		}
		c.pairs(c.document(file.Text), "namespace: queue", c.setting)
	}
	c.separateFolders()
	if c.set["package"] == nil {
		p.Package = strings.ToLower(strings.NewReplacer("-", "", ".", "").Replace(path.Base(p.Gen)))
		if !validPackage(p.Package) {
			c.errs.Addf(position(c.set["gen"]), "gen: %q cannot name a Go package; set `package` too", path.Base(p.Gen))
		}
	}
	c.appSchema(c.set["app_schema"])
	c.pairs(c.set["types"], "send_email.payload: example.com/shop/mail.Payload", c.typeOverride)
	c.pairs(c.set["producers"], "typescript: ../web/src/queues.ts", c.producer)
	return c.errs.Err()
}

func (c *config) setting(key, node *yaml.Node) {
	if !slices.Contains(keys, key.Value) {
		c.errs.Addf(position(key), "unknown key %q%s", key.Value, diag.Expected(key.Value, keys))
		return
	}
	c.set[key.Value] = node
	if key.Value == "app_schema" || key.Value == "types" || key.Value == "producers" {
		return // read last: they depend on the others
	}
	if value, ok := c.text(key.Value, node); ok {
		if err := c.assign(key.Value, value); err != nil {
			c.errs.Addf(position(node), "%s: %v", key.Value, err)
		}
	}
}

func (p *Project) assign(key, value string) error {
	switch key {
	case "namespace":
		p.Namespace = value
		return checkNamespace(value)
	case "schema":
		return setFolder(&p.Schema, value)
	case "queries":
		return setFolder(&p.Queries, value)
	case "gen":
		if err := setFolder(&p.Gen, value); err != nil {
			return err
		}
		if module.CheckImportPath("example.com/"+p.Gen) != nil {
			return fmt.Errorf("%q cannot be part of an import path; use letters, digits, - and _", value)
		}
	case "package":
		if p.Package = value; !validPackage(value) {
			return fmt.Errorf("%q cannot name an importable Go package; use a name such as gen", value)
		}
	case "wire":
		if p.Wire = new(bool); yaml.Unmarshal([]byte(value), p.Wire) != nil {
			return fmt.Errorf("expected true or false; got %q", value)
		}
	case "migrations":
		formats := []string{string(Native), string(Goose), string(GolangMigrate)}
		if p.Format = Format(value); !slices.Contains(formats, value) {
			return fmt.Errorf("unknown format %q%s", value, diag.Expected(value, formats))
		}
	}
	return nil
}

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)

// checkNamespace says why name cannot be the namespace of a project's queues,
// or returns nil.
func checkNamespace(name string) error {
	switch {
	case !plainName.MatchString(name):
		return fmt.Errorf("expected at most 48 lower-case letters, digits and underscores, starting with a letter; got %q", name)
	case name == "qgen", name == "sqlc", name == "public", name == "information_schema", strings.HasPrefix(name, "pg_"):
		return fmt.Errorf("%q is reserved; the queues need a namespace of their own, such as queue", name)
	case sqltext.Name(name) != name:
		return fmt.Errorf("%q is a keyword in SQL; choose another name", name)
	}
	return nil
}

func validPackage(name string) bool {
	return token.IsIdentifier(name) && !slices.Contains([]string{"_", "main", "init"}, name)
}

// slashed cleans a path that may have been written on Windows.
func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func setFolder(folder *string, value string) error {
	name := slashed(value)
	if name == "." || !filepath.IsLocal(name) || strings.Contains(name, ":") {
		return fmt.Errorf("expected a folder inside the project's, such as db/%s; got %q", *folder, value)
	}
	if module.CheckFilePath(name) != nil {
		return errors.New("a Go module cannot hold a folder of this name; use letters, digits, - and _")
	}
	*folder = name
	return nil
}

// within ignores case, as the file systems of macOS and Windows do.
func within(name, folder string) bool {
	return strings.HasPrefix(strings.ToLower(name)+"/", strings.ToLower(folder)+"/")
}

func (c *config) separateFolders() {
	folders := [][2]string{{"schema", c.Schema}, {"queries", c.Queries}, {"gen", c.Gen}}
	for i, a := range folders {
		for _, b := range folders[:i] {
			if !within(a[1], b[1]) && !within(b[1], a[1]) {
				continue
			}
			node := c.set[a[0]]
			if node == nil {
				node = c.set[b[0]]
			}
			c.errs.Addf(position(node), "the %s folder %q and the %s folder %q overlap; give each its own", b[0], b[1], a[0], a[1])
		}
	}
}
