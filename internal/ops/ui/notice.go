package ui

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/plaintext"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// notice says what an action did. The script takes it away after a while, unless it warns.
type notice struct {
	Text  string
	Warns bool // of messages that were left
}

const noticeCookie, warnMark = "qgen_notice", "!"

// notify has the next page show a notice.
func (s *server) notify(w http.ResponseWriter, r *http.Request, n notice) {
	value := base64.RawURLEncoding.EncodeToString([]byte(plaintext.Cut(n.Text, 2500)))
	if n.Warns {
		value = warnMark + value
	}
	s.setCookie(w, r, noticeCookie, value, 20)
}

func (s *server) takeNotice(w http.ResponseWriter, r *http.Request) notice {
	c, err := r.Cookie(noticeCookie)
	if err != nil {
		return notice{}
	}
	s.setCookie(w, r, noticeCookie, "", -1)
	value, warns := strings.CutPrefix(c.Value, warnMark)
	text, _ := base64.RawURLEncoding.DecodeString(value) // a damaged notice shows as far as it reads
	return notice{string(text), warns}
}

func report(a admin.Action, what string, tally admin.Tally) notice {
	text := fmt.Sprintf(map[admin.Action]string{
		admin.Retry: "Retried %s.", admin.Cancel: "Cancelled %s.", admin.MarkDone: "Marked %s done.", admin.Purge: "Purged %s.",
	}[a], what)
	if tally.Stopping > 0 {
		text += " Asked the handler of " + prose.Many(tally.Stopping, "running message") + " to stop."
	}
	if tally.Duplicates > 0 {
		text += " Left " + prose.Many(tally.Duplicates, "message") + " whose unique key another holds."
	}
	if tally.Moved > 0 {
		text += " Left " + prose.Many(tally.Moved, "message") + " that had run or changed since the question."
	}
	for _, notes := range []admin.Notes{tally.Refused, tally.Unfollowed} {
		if notes.Count > 0 {
			text += " " + capital(notes.String()) + "."
		}
	}
	return notice{text, tally.Duplicates+tally.Moved+tally.Refused.Count+tally.Unfollowed.Count > 0}
}
