package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

type column struct {
	admin.Column
	element model.Type // of the column or, in an array, of its elements
	secrecy secrecy    // of its queue
}

func columnsOf(q *admin.Queue) []column {
	columns := make([]column, len(q.Columns))
	for i, c := range q.Columns {
		columns[i] = columnOf(c)
		columns[i].secrecy = secrecyOf(q)
	}
	return columns
}

func columnOf(c admin.Column) column {
	t := model.Type{Kind: model.Kind(c.Base), Modifiers: c.Modifiers}
	if len(c.Labels) > 0 {
		t = model.Type{Enum: &model.Enum{}}
		for _, label := range c.Labels {
			t.Enum.Labels = append(t.Enum.Labels, model.Label{Value: label})
		}
	}
	return column{Column: c, element: t}
}

func (c *column) required() bool { return !c.Nullable && c.Default == "" }

func (c *column) is(kinds ...model.Kind) bool { return slices.Contains(kinds, c.element.Kind) }

func (c *column) show(text string) string { return c.secrecy.show(text, "the value") }

func (c *column) holdsText() bool { return c.is(model.Text, model.Varchar, model.Char) }

// value reads a cell or a JSON value as the text that PostgreSQL will store unaltered.
func (r *reader) value(c *column, text string) (v value, err error) {
	if err := r.text.check(text); err != nil {
		return v, err
	}
	switch cell := r.separator != 0; {
	case cell && (text == r.Null || strings.TrimSpace(text) == "" && (text == "" || c.Array || !c.holdsText())), !cell && text == "null":
		return v, nil
	case c.Array:
		v.Text, err = r.array(c, strings.TrimSpace(text))
	case cell:
		v.Text, err = r.cell(c, text)
	default:
		v.Text, err = r.member(c, text)
	}
	v.Given = true
	return v, err
}

var (
	shortened   = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d\d$`)
	formulaFail = regexp.MustCompile(`^#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)$`)
	nullWords   = []string{"null", `\n`, "na", "n/a", "none", "nan"}
)

func (r *reader) cell(c *column, text string) (string, error) {
	switch {
	case formulaFail.MatchString(text):
		return "", fmt.Errorf("%s is a spreadsheet's error; mend the formula", c.show(text))
	case c.holdsText() && shortened.MatchString(text):
		return "", invalid(c, text, errShortened)
	}
	stored, err := r.scalar(c, text, true)
	if err != nil && slices.Contains(nullWords, strings.ToLower(text)) {
		if c.secrecy {
			return "", fmt.Errorf("the value cannot be read as %s: for no value, leave the cell empty or pass its text to --null", c.Type)
		}
		err = fmt.Errorf("for no value, leave the cell empty or pass --null '%s'", text)
	}
	return stored, invalid(c, text, err)
}

// member reads valid JSON.
func (r *reader) member(c *column, raw string) (string, error) {
	text := raw
	switch first := raw[0]; {
	case c.is(model.JSON, model.JSONB):
	case first == '"':
		if err := json.Unmarshal([]byte(raw), &text); err != nil {
			return "", err
		}
		if strings.ContainsRune(text, utf8.RuneError) {
			if _, err := sqltype.Canonical(model.Type{Kind: model.JSONB}, raw); err != nil {
				return "", invalid(c, raw, fmt.Errorf("%w; remove it", err))
			}
		}
	case first == 'n':
		return "", fmt.Errorf("%w; remove it", sqltype.ErrNullElement)
	case first == '{' || first == '[':
		return "", invalid(c, raw, errors.New("expected a single value; only a json or jsonb column takes nested ones"))
	case (first == 't' || first == 'f') && c.holdsText():
		return "", invalid(c, raw, errors.New("put it in quotes"))
	}
	if r.fromGo {
		var err error
		if text, err = goText(c, text, raw[0] == '"'); err != nil {
			return "", invalid(c, text, err)
		}
	}
	stored, err := r.scalar(c, text, raw[0] == '"' && !r.fromGo)
	return stored, invalid(c, text, err)
}

func invalid(c *column, text string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be read as %s: %w", c.show(text), strings.TrimSuffix(c.Type, "[]"), c.secrecy.cause(c, err))
}

func (r *reader) array(c *column, text string) (string, error) {
	if !strings.HasPrefix(text, "[") || !json.Valid([]byte(text)) {
		return "", fmt.Errorf(`%s cannot be read as %s: write a JSON array, such as [1, 2] or ["a", "b"]`, c.show(text), c.Type)
	}
	list := json.NewDecoder(strings.NewReader(text))
	if _, err := list.Token(); err != nil {
		return "", err
	}
	var elements strings.Builder
	var raw json.RawMessage
	for i := 1; list.More(); i++ {
		if err := list.Decode(&raw); err != nil {
			return "", err
		}
		element, err := r.member(c, string(raw))
		if err != nil {
			return "", fmt.Errorf("element %d: %w", i, err)
		}
		if i > 1 {
			elements.WriteByte(',')
		}
		if elements.WriteString(sqltext.Element(element)); elements.Len() > maxMessageBytes {
			return "", fmt.Errorf("the array passes the limit of %d bytes at element %d; store the content elsewhere and send its key", maxMessageBytes, i)
		}
	}
	return "{" + elements.String() + "}", nil
}

// longestScalar leaves room for the 147,455 digits that numeric can have. The time to read a number grows with the square of its length.
const longestScalar = 256 << 10

// scalar reads one value. typed is set for text that a person or a spreadsheet
// may have spelled, and not for a JSON number, which has only one meaning.
func (r *reader) scalar(c *column, text string, typed bool) (_ string, err error) {
	if strings.ContainsRune(text, 0) {
		return "", errors.New("PostgreSQL cannot store NUL; remove it")
	}
	trimmed := strings.TrimSpace(text)
	if len(trimmed) > longestScalar && !c.holdsText() && !c.is(model.JSON, model.JSONB, model.Bytea) {
		return "", fmt.Errorf("it takes %d bytes, more than any value of the type; correct it", len(trimmed))
	}
	switch c.element.Kind {
	case model.Text, model.Varchar, model.Char:
		return text, fitText(c, text)
	case model.JSON, model.JSONB:
		return text, fitJSON(c, text)
	case model.Smallint, model.Integer, model.Bigint, model.Numeric, model.Real, model.Double:
		text, err = r.number(c, trimmed, typed)
	case model.Date, model.Time, model.Timestamp, model.Timestamptz:
		text, err = moment(c.element.Kind, trimmed, r.DateOrder, r.zone)
	case model.Interval:
		if strings.Trim(trimmed, "+-.0123456789") == "" && trimmed != "0" {
			err = errors.New("it has no unit; write one, as in 90s or 2h")
		}
	case model.Bytea:
		if text = trimmed; text != "" && !strings.HasPrefix(text, `\x`) {
			err = errors.New(`expected \x and then hexadecimal digits`)
		}
	default:
		if !slices.Contains(c.Labels, text) {
			text = trimmed
		}
	}
	if err == nil {
		text, err = sqltype.Canonical(c.element, text)
	}
	if err == nil && (len(c.Modifiers) > 0 || c.is(model.Inet, model.Interval)) {
		err = sqltype.Fit(c.element, text)
	}
	return text, err
}

// fitJSON checks only the strings that have escapes, as a whole document would take a hundred times its size to lay out.
func fitJSON(c *column, text string) error {
	if !json.Valid([]byte(text)) {
		return sqltype.Fit(c.element, text)
	}
	if size := (sqltext.Type{Base: c.Base}).Size(text); size > maxMessageBytes {
		return sqltext.TooLarge(size)
	}
	for i, start, escaped := 0, -1, false; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
			escaped = escaped || text[i] == 'u'
		case text[i] != '"':
		case start < 0:
			start, escaped = i, false
		case escaped:
			if err := sqltype.Fit(c.element, text[start:i+1]); err != nil {
				return err
			}
			fallthrough
		default:
			start = -1
		}
	}
	return nil
}

func fitText(c *column, text string) error {
	switch {
	case len(c.Modifiers) > 0 && utf8.RuneCountInString(text) > c.Modifiers[0]:
		return fmt.Errorf("it has %d characters; shorten it", utf8.RuneCountInString(text))
	case c.is(model.Char) && strings.HasSuffix(text, " "):
		return errors.New("its trailing space would be lost; remove it")
	}
	return nil
}
