// Package bridge holds the names by which River's jobs find their queues and
// columns. The importer, the mover and the adapter share nothing else.
//
// Users' programs link this package and those under it, so none of them imports the compiler.
package bridge

import (
	"slices"
	"strings"
	"unicode"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/goname"
)

// The columns that hold a part of a job other than a field of its arguments. Each is optional.
const (
	Args     = "river_args" // all of the arguments, in place of a column for each
	ID       = "river_id"
	Tags     = "river_tags"
	Metadata = "river_metadata"
)

// Fold is what a JSON key, its column and that column's Go field have in common.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Column names the column for a JSON key. It folds as the key does.
func Column(key string) string {
	name := snake(key)
	if sqltext.SystemColumn(name) {
		return name + "_"
	}
	if rest, ok := strings.CutPrefix(name, "q_"); ok {
		return "q" + rest
	}
	return name
}

// Queue names the queue for a kind of job.
func Queue(kind string) string {
	const longest = 44 // leaves room to tell two kinds apart
	name := snake(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '_'
		}
		return r
	}, kind))
	inGo := goname.Exported(name)
	if name == "" || unicode.IsDigit(rune(name[0])) || slices.Contains(goname.Package, inGo) || goname.IsClientMethod(inGo) {
		name = "job_" + name
	}
	name = "_" + name
	for strings.Contains(name, "_q_") {
		name = strings.ReplaceAll(name, "_q_", "_q")
	}
	return strings.Trim(name[:min(len(name), longest+1)], "_")
}

// snake turns UserIDs and user-ids into user_ids.
func snake(name string) string {
	var words []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return Fold(string(r)) == "" }) {
		letters, from := []rune(part), 0
		for i := 1; i < len(letters); i++ {
			rest := letters[i+1:]
			plural := len(rest) > 0 && rest[0] == 's' && (len(rest) == 1 || !unicode.IsLower(rest[1]))
			beginsWord := len(rest) > 0 && unicode.IsLower(rest[0]) && !plural
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || beginsWord) {
				words, from = append(words, string(letters[from:i])), i
			}
		}
		words = append(words, string(letters[from:]))
	}
	return strings.ToLower(strings.Join(words, "_"))
}

// Tag is a field's json tag.
type Tag struct {
	Name     string // empty for the field's own
	Skipped  bool
	Optional bool // an empty value is left out
	Quoted   bool
}

// ParseTag reads the value of a json tag.
func ParseTag(tag string) Tag {
	parts := strings.Split(tag, ",")
	has := func(option string) bool { return slices.Contains(parts[1:], option) }
	return Tag{Name: parts[0], Skipped: tag == "-", Optional: has("omitempty") || has("omitzero"), Quoted: has("string")}
}
