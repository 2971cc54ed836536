package plan

import (
	"encoding/json"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// register writes the queue's row of qgen.queues, which workers check.
func (s *script) register(namespace string, q *queue) {
	s.addf("INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration)\n"+
		"VALUES (%s, %s, %d, %d, %s)\n"+
		"ON CONFLICT (namespace, name) DO UPDATE\n"+
		"SET version = excluded.version, oldest_version = excluded.oldest_version, declaration = excluded.declaration",
		sqltext.String(namespace), sqltext.String(q.Name), q.Version, q.Oldest, declaration(q))
}

func (s *script) unregister(namespace, name string) {
	s.addf("DELETE FROM qgen.queues WHERE %s", rowsOf(namespace, name))
}

// rowsOf is the condition for a queue's rows in any control table.
func rowsOf(namespace, name string) string {
	return "namespace = " + sqltext.String(namespace) + " AND name = " + sqltext.String(name)
}

// declaration is the SQL for qgen.queues.declaration, with a line for each column.
func declaration(q *queue) string {
	result := ""
	if len(q.Result) > 0 {
		result = ",\n'result', " + jsonArray(q.Result)
	}
	if len(q.Fills) > 0 {
		result += ",\n'fills', " + jsonArray(q.Fills)
	}
	if len(q.Uses) > 0 {
		result += ",\n'limits', " + jsonArray(q.Uses)
	}
	if len(q.Steps) > 0 {
		result += ",\n'steps', " + jsonArray(q.Steps)
	}
	return "jsonb_build_object(\n" + indent(
		"'options', "+jsonConstant(q.Options)+"::jsonb,\n"+
			"'checks', "+jsonArray(q.Tables[0].Checks)+",\n"+
			"'columns', "+jsonArray(q.Fields)+result) + ")"
}

func jsonArray[T field | fill | use | namedStep | storage.Check](list []T) string {
	if len(list) == 0 {
		return "'[]'::jsonb"
	}
	return "ARRAY[\n" + indent(join(list, ",\n", jsonConstant[T])) + "\n]::jsonb[]"
}

func jsonConstant[T field | fill | use | namedStep | storage.Check | option.Texts](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these types always encode
	return sqltext.String(strings.TrimSpace(out.String()))
}
