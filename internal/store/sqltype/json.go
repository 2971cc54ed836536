package sqltype

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

func canonicalJSON(kind model.Kind, text string) (string, error) {
	var raw json.RawMessage
	if err := json.Unmarshal([]byte(text), &raw); err != nil {
		return "", err
	}
	if kind == model.JSON {
		return text, nil // json keeps its text as it is
	}
	if size := (sqltext.Type{Base: string(kind)}).Size(text); size > sqltext.MaxBytes {
		return "", sqltext.TooLarge(size)
	}
	return canonicalJSONB(raw)
}

// canonicalJSONB lays out valid JSON as PostgreSQL prints jsonb.
func canonicalJSONB(raw json.RawMessage) (string, error) {
	switch raw[0] {
	case '{':
		var object map[string]json.RawMessage
		if err := json.Unmarshal(raw, &object); err != nil {
			return "", err
		}
		keys := slices.SortedFunc(maps.Keys(object), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
		members, err := joinJSON(keys, func(key string) (string, error) {
			name, keyErr := quoteJSON(key)
			value, err := canonicalJSONB(object[key])
			return name + ": " + value, cmp.Or(keyErr, err)
		})
		return "{" + members + "}", err
	case '[':
		var list []json.RawMessage
		if err := json.Unmarshal(raw, &list); err != nil {
			return "", err
		}
		items, err := joinJSON(list, canonicalJSONB)
		return "[" + items + "]", err
	case '"':
		var s string
		if err := json.Unmarshal(raw, &s); err != nil {
			return "", err
		}
		if strings.ContainsRune(s, '\ufffd') && !bytes.ContainsRune(raw, '\ufffd') && !bytes.Contains(bytes.ToLower(raw), []byte(`\ufffd`)) {
			return "", errors.New("it has half of a surrogate pair")
		}
		return quoteJSON(s)
	case 't', 'f', 'n':
		return string(raw), nil
	}
	return canonicalNumber(model.Numeric, string(raw))
}

func joinJSON[T any](items []T, write func(T) (string, error)) (string, error) {
	parts := make([]string, len(items))
	for i, item := range items {
		var err error
		if parts[i], err = write(item); err != nil {
			return "", err
		}
	}
	return strings.Join(parts, ", "), nil
}

func quoteJSON(s string) (string, error) {
	if strings.ContainsRune(s, 0) {
		return "", errors.New(`jsonb cannot store \u0000`)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(s)
	return strings.TrimSuffix(out.String(), "\n"), err
}
