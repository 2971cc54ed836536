package emit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
)

// SqlcConfig is the name of sqlc's settings.
const SqlcConfig = "sqlc.yaml"

// SchemaFile is the name of the file that holds the namespace as it now stands.
func SchemaFile(p *project.Project) string { return path.Join(p.Gen, "schema.sql") }

// statementDir holds sqlc's code for qgen's statements, where only the generated package can import it.
func statementDir(p *project.Project) string { return path.Join(p.Gen, "internal", "stmt") }

// UserDir holds sqlc's code for the user's own queries.
func UserDir(p *project.Project) string { return path.Join(p.Gen, "db") }

// SqlcDirs are the folders that sqlc writes to.
func SqlcDirs(p *project.Project) []string { return []string{statementDir(p), UserDir(p)} }

// schemaFile also holds the application's tables that are declared among the
// queues, as sqlc cannot read the files that those are in.
func schemaFile(in Input) string {
	var out strings.Builder
	out.WriteString("-- " + Marker + "\n-- The schema as the migrations leave it, for reading and for sqlc.\n\n")
	out.WriteString(strings.TrimSpace(in.DDL) + "\n")
	for _, file := range in.Schema.App {
		if len(in.UserQueries) == 0 && !hasConditions(in.Schema) || slices.Contains(in.Project.AppSchema, file.File) {
			continue
		}
		out.WriteString("\n-- The application's own, which qgen does not migrate.\n")
		for line := range strings.Lines(file.SQL) {
			if line = strings.TrimRight(line, " \n"); line != "" {
				out.WriteString(line + "\n")
			}
		}
	}
	return out.String()
}

type sqlcView struct {
	StatementSchema, UserSchema []string
	// StatementFiles come in lots: sqlc works on those in parallel, and its time
	// for one grows with the square of its size.
	StatementFiles        [][]string
	UserFiles             []string
	StatementDir, UserDir string
	Overrides             []override
}

// override gives a type an ordinary Go type in the user's own queries.
type override struct {
	DBType, Import, Name string
	Pointer              bool // when it is nullable
}

// AppFile is the name under which sqlc reads one of the files of the application's schema.
// Under its own, sqlc might take it for a glob or pass over it for its ending.
func AppFile(i int) string { return fmt.Sprintf(".qgen-app/%d.sql", i) }

func appFiles(in Input) (names []string) {
	for i, file := range in.Schema.App {
		if slices.Contains(in.Project.AppSchema, file.File) {
			names = append(names, AppFile(i))
		}
	}
	return names
}

func newSqlcView(in Input, appSchema, statementFiles []string) sqlcView {
	p := in.Project
	view := sqlcView{
		StatementSchema: []string{SchemaFile(p)}, StatementFiles: slices.Collect(slices.Chunk(statementFiles, 25)), StatementDir: statementDir(p),
		UserFiles: in.UserQueries, UserDir: UserDir(p),
	}
	view.UserSchema = slices.Concat(appSchema, view.StatementSchema)
	if hasConditions(in.Schema) {
		view.StatementSchema = view.UserSchema
	}

	paths := newImports(p).paths
	add := func(value goValue, dbTypes ...string) {
		o := override{Name: value.name, Pointer: !value.slice}
		if pkg, name, ok := strings.Cut(value.name, "."); ok {
			o.Import, o.Name = paths[pkg], name
		}
		for _, o.DBType = range dbTypes {
			view.Overrides = append(view.Overrides, o)
		}
	}
	// sqlc matches a type by its spelling, and would give these as pgtype's.
	for _, kind := range []model.Kind{
		model.Numeric, model.UUID, model.Date, model.Timestamp, model.Timestamptz, model.Interval, model.JSON, model.JSONB,
	} {
		add(goValues[kind], string(kind), "pg_catalog."+string(kind))
	}
	for _, domain := range in.Schema.Domains {
		if t := domain.Base.Resolve(); t.Enum == nil && !t.Array && t.Kind != model.Bytea && t.Kind != model.Time {
			add(goValues[t.Kind], domain.Namespace+"."+domain.Name)
			if domain.Namespace == "public" {
				add(goValues[t.Kind], domain.Name)
			}
		}
	}
	return view
}

// hasConditions reports whether qgen's own statements read the application's tables.
func hasConditions(s *model.Schema) bool {
	return slices.ContainsFunc(s.Queues, func(q *model.Queue) bool { return q.Options.CancelUnless != "" })
}
