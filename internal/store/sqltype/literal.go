package sqltype

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Canonical checks the text of a constant of type t, which has no domain, and
// returns the one spelling that all texts for that value share. It refuses
// texts whose meaning depends on a session's settings. Modifiers are for Fit.
func Canonical(t model.Type, text string) (string, error) {
	switch {
	case strings.ContainsRune(text, 0):
		return "", errors.New("PostgreSQL cannot store NUL")
	case t.Array:
		return canonicalArray(t, text)
	case t.Enum != nil:
		return text, checkLabel(t.Enum, text)
	}
	trimmed := strings.TrimSpace(text)
	switch t.Kind {
	case model.Smallint, model.Integer, model.Bigint:
		return canonicalInteger(t.Kind, trimmed)
	case model.Numeric, model.Real, model.Double:
		return canonicalNumber(t.Kind, trimmed)
	case model.Boolean:
		return canonicalBoolean(strings.ToLower(trimmed))
	case model.Bytea:
		return canonicalBytes(text)
	case model.UUID:
		id, err := uuid.Parse(text)
		if err != nil || strings.Contains(text, ":") || len(text) == 38 && text[:1]+text[37:] != "{}" {
			return "", errors.New("expected 32 hexadecimal digits, as in 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'")
		}
		return id.String(), nil
	case model.Date, model.Time, model.Timestamp, model.Timestamptz:
		return canonicalMoment(t.Kind, strings.ToLower(trimmed))
	case model.Interval:
		return canonicalInterval(strings.ToLower(trimmed))
	case model.JSON, model.JSONB:
		return canonicalJSON(t.Kind, text)
	case model.Inet, model.Cidr:
		return canonicalNetwork(t.Kind, text)
	}
	return text, nil
}

func checkLabel(enum *model.Enum, text string) error {
	labels := make([]string, len(enum.Labels))
	for i, label := range enum.Labels {
		labels[i] = label.Value
	}
	if slices.Contains(labels, text) {
		return nil
	}
	return errors.New("no such label" + diag.Expected(text, labels))
}

func canonicalBoolean(text string) (string, error) {
	abbreviates := func(word string) bool { return text != "" && strings.HasPrefix(word, text) }
	switch {
	case abbreviates("true"), abbreviates("yes"), text == "on", text == "1":
		return "true", nil
	case abbreviates("false"), abbreviates("no"), text == "off", text == "of", text == "0":
		return "false", nil
	}
	return "", errors.New("expected true or false")
}

var byteEscape = regexp.MustCompile(`\\(\\|[0-3][0-7][0-7])?`)

func canonicalBytes(text string) (string, error) {
	var data []byte
	var err error
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		data, err = hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	} else {
		data = byteEscape.ReplaceAllFunc([]byte(text), func(escape []byte) []byte {
			if len(escape) == len(`\\`) {
				return escape[1:]
			}
			b, bad := strconv.ParseUint(string(escape[1:]), 8, 8)
			err = errors.Join(err, bad)
			return []byte{byte(b)}
		})
	}
	if err != nil {
		return "", errors.New(`expected pairs of hexadecimal digits after \x`)
	}
	return `\x` + hex.EncodeToString(data), nil
}

func canonicalNetwork(kind model.Kind, text string) (string, error) {
	prefix, err := netip.ParsePrefix(text)
	if addr, addrErr := netip.ParseAddr(text); addrErr == nil && addr.Zone() == "" {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	switch {
	case err != nil:
		return "", errors.New("expected an address such as '192.0.2.1' or '192.0.2.0/24'")
	case kind == model.Cidr && prefix != prefix.Masked():
		return "", fmt.Errorf("it has bits set beyond its mask; did you mean '%s'?", prefix.Masked())
	case kind == model.Inet && prefix.IsSingleIP():
		return prefix.Addr().String(), nil
	}
	return prefix.String(), nil
}
