package diag

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `; did you mean "x"?` for the choice nearest to got, to end
// a message with. It is empty if none is near.
func Suggest(got string, choices []string) string {
	best, least := "", min(max(len(got)/3, 2), 4, len(got)-1)+1
	for _, choice := range choices {
		d := levenshtein.ComputeDistance(strings.ToLower(got), strings.ToLower(choice))
		if d < least || d == least && best != "" && choice < best {
			best, least = choice, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// Expected is like Suggest, but lists the choices if none is near.
func Expected(got string, choices []string) string {
	if hint := Suggest(got, choices); hint != "" || len(choices) == 0 {
		return hint
	}
	return "; expected one of: " + strings.Join(choices, ", ")
}
