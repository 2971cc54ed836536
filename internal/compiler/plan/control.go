package plan

import (
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// controlUpgrades brings the control tables up from the given version. Another
// project in the same database may have done so already, or be doing it now.
func controlUpgrades(upgrades []string, from int) script {
	var s script
	if from == len(upgrades) {
		return nil
	}
	s.comment("qgen's own tables. Projects that share the database take turns here.")
	s.addf("PERFORM pg_advisory_xact_lock(1902601582)")
	for i := from; i < len(upgrades); i++ {
		missing := fmt.Sprintf("NOT EXISTS (SELECT FROM qgen.control WHERE version = %d)", i+1)
		sql := strings.TrimSpace(upgrades[i])
		var body script
		if i == 0 {
			// to_regclass could answer from a cache that is older than the lock.
			missing = "NOT EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'qgen' AND tablename = 'control')"
			body.createSchema("qgen")
			_, sql, _ = strings.Cut(sql, "CREATE SCHEMA IF NOT EXISTS qgen;\n\n")
		}
		body = append(body, sql+"\n")
		body.addf("INSERT INTO qgen.control (version) VALUES (%d)", i+1)
		s.addf("%s", conditional(missing, body))
	}
	return s
}

// createSchema avoids IF NOT EXISTS, which needs the right to create schemas
// even when an administrator has already made this one.
func (s *script) createSchema(name string) {
	s.addf("%s", conditional("NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = "+sqltext.String(name)+")",
		script{"CREATE SCHEMA " + sqltext.Name(name) + ";"}))
}
