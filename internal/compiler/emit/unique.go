package emit

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/period"
)

// InThisPeriod is true of the rows m that hold their keys now, in a queue with unique_per.
func (q *queueView) InThisPeriod() string {
	condition := "m." + period.Column + " = " + option.PeriodOf(q.Queue, "statement_timestamp()")
	if q.Sharded() {
		condition += " AND " + period.InShards(q.Options.Shards)
	}
	return condition
}

// keyArguments is a unique key as the arguments of a method.
type keyArguments struct {
	Parameters string // their declaration
	Where      string // the fields of the queue's Where type that they fill
}

// KeyArguments names each after its column, unless the method's body needs that name.
func (q *queueView) KeyArguments() keyArguments {
	taken := []string{"c", "ctx", "glue", "queue" + q.GoName, "encodeWhere" + q.GoName}
	var parameters, fields []string
	for _, c := range q.Unique {
		name := unexported(c.GoName)
		for token.IsKeyword(name) || token.IsExported(name) || types.Universe.Lookup(name) != nil || slices.Contains(taken, name) {
			name = "key" + strings.ToUpper(string([]rune(name)[:1])) + string([]rune(name)[1:])
		}
		taken = append(taken, name)
		value := "&" + name
		if c.value.slice {
			value = name
		}
		parameters, fields = append(parameters, name+" "+c.goType(false)), append(fields, c.GoName+": "+value)
	}
	return keyArguments{strings.Join(parameters, ", "), strings.Join(fields, ", ")}
}

// unexported turns AccountID into accountID, and URLPath into urlPath.
func unexported(name string) string {
	letters := []rune(name)
	for i := 0; i < len(letters) && unicode.IsUpper(letters[i]); i++ {
		if rest := string(letters[i+1:]); i > 0 && rest != "" && rest != "s" && unicode.IsLower(letters[i+1]) {
			break
		}
		letters[i] = unicode.ToLower(letters[i])
	}
	return string(letters)
}
