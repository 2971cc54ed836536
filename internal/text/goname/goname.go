// Package goname derives exported Go identifiers from SQL names.
package goname

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
)

var initialisms = strings.Fields(`
	ACL API ASCII CIDR CPU CSS CSV DB DNS EOF GUID HTML HTTP HTTPS ID IP JSON JWT PDF QPS RAM RPC
	SKU SLA SMS SMTP SQL SSH SSL TCP TLS TTL UDP UI UID URI URL UTC UTF8 UUID VM XML`)

// Exported turns campaign_id into CampaignID. A name that cannot start with a
// capital gets an X in front. The result is empty if the name has no letter or
// digit.
func Exported(name string) string {
	joined := camel(name)
	if joined == "" || token.IsExported(joined) {
		return joined
	}
	return "X" + joined
}

// Constants names the constants for the labels of the enum whose Go name is
// prefix. Labels that would share a name, or have none, are all spelled out in
// full: adding a label may then break the build, but never passes one label's
// constant on to another.
func Constants(prefix string, labels []string) []string {
	suffixes := make([]string, len(labels))
	uses := map[string]int{}
	for i, label := range labels {
		if suffixes[i] = camel(label); label == "" {
			suffixes[i] = "Empty"
		}
		uses[suffixes[i]]++
	}
	names := make([]string, len(labels))
	for i, suffix := range suffixes {
		if suffix == "" || uses[suffix] > 1 {
			suffix = "_" + spellOut(labels[i])
		}
		names[i] = prefix + suffix
	}
	return names
}

func camel(name string) string {
	var out strings.Builder
	for word := range strings.FieldsFuncSeq(name, separates) {
		upper := strings.ToUpper(word)
		singular := strings.TrimSuffix(upper, "S")
		switch {
		case slices.Contains(initialisms, upper):
			out.WriteString(upper)
		case slices.Contains(initialisms, singular):
			out.WriteString(singular + "s")
		default:
			if word == upper {
				word = strings.ToLower(word)
			}
			letters := []rune(word)
			letters[0] = unicode.ToUpper(letters[0])
			out.WriteString(string(letters))
		}
	}
	return out.String()
}

// spellOut keeps letters and digits, and writes any other character as its
// code point between underscores, so that no two labels give the same text.
func spellOut(label string) string {
	var out strings.Builder
	for _, r := range label {
		if separates(r) {
			fmt.Fprintf(&out, "_%X_", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func separates(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
