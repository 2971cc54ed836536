package producer

import (
	"fmt"
	"regexp"
	"strings"
	"text/template"
	"unicode"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

type typeScript struct{}

// Every object has the first, and the file uses the second.
const (
	typeScriptMembers = "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf"
	typeScriptTypes   = `AbortSignal Array BigInt Buffer Client ClientBase ClientOptions Completion Date EndedError EnqueueOptions Error Infinity JSON Json Map Math
		NaN NoMessageError Number Object Pool Promise QueueError Readonly Receipt Record RegExp String Uint8Array UnsuccessfulError WeakMap`
)

func (typeScript) title() string               { return "TypeScript" }
func (typeScript) typeName(name string) string { return avoiding(typeScriptTypes, name) }
func (typeScript) list(element string) string {
	if strings.Contains(element, " ") {
		element = "(" + element + ")"
	}
	return "readonly " + element + "[]"
}

func (typeScript) member(words []string) string {
	name := words[0]
	for _, word := range words[1:] {
		letters := []rune(word)
		name += string(unicode.ToUpper(letters[0])) + string(letters[1:])
	}
	return avoiding(typeScriptMembers, name)
}

func (typeScript) typeOf(v value) string {
	switch v.Kind {
	case "":
		return v.enum
	case model.Smallint, model.Integer, model.Real, model.Double, model.Interval:
		return "number"
	case model.Bigint, model.Boolean:
		return string(v.Kind)
	case model.Bytea:
		return "Uint8Array"
	case model.JSON, model.JSONB:
		return "Json"
	case model.Timestamp, model.Timestamptz:
		if !v.inRecord { // which can be a result, whose microseconds a Date would lose
			return "Date | string"
		}
	}
	return "string"
}

func (t typeScript) codec(v value) string               { return codecCall(v, t.quote, "true", "false") }
func (typeScript) placeholder(nth int, _ string) string { return fmt.Sprint("$", nth) }
func (typeScript) literal(sql string) string            { return sql }
func (typeScript) quote(text string) string             { return `"` + escape(text, `"`, `\u{%x}`, false) + `"` }

// docTag finds what the compiler would read as a tag, such as @ts-ignore.
var docTag = regexp.MustCompile(`(^|[^\pL\pN])@`)

func (t typeScript) funcs() template.FuncMap {
	return template.FuncMap{
		"quote": t.quote,
		"sql": func(sql string) string {
			return "`" + strings.ReplaceAll(escape(sql, "`", `\u{%x}`, true), "${", `\${`) + "`"
		},
		// doc is a comment and the start of the next line, or nothing if all of its parts are empty.
		"doc": func(indent string, parts ...string) string {
			text := plaintext.Lines(paragraphs(parts))
			text = docTag.ReplaceAllString(strings.ReplaceAll(text, "*/", `*\/`), `$1\@`)
			switch {
			case text == "":
				return ""
			case !strings.Contains(text, "\n"):
				return "/** " + text + " */\n" + indent
			}
			comment := "/**\n"
			for line := range strings.SplitSeq(text, "\n") {
				comment += strings.TrimRight(indent+" * "+line, " ") + "\n"
			}
			return comment + indent + " */\n" + indent
		},
	}
}

func paragraphs(parts []string) (text string) {
	for _, part := range parts {
		text = strings.TrimSpace(text + "\n\n" + part)
	}
	return text
}
