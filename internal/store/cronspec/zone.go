package cronspec

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Zone is the name of the schedule's zone, spelled as every system knows it.
func (s *Schedule) Zone() string { return s.zone.String() }

// loadZone takes a name in any case. Package time leaves case to the file
// system, so that a name which loads on macOS could fail on Linux.
func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "Local") || strings.EqualFold(name, "localtime") {
		return nil, fmt.Errorf("the time zone %q differs from one machine to the next; name one, such as 'Europe/Paris'", name)
	}
	if zone, err := time.LoadLocation(zoneWord.ReplaceAllStringFunc(name, spell)); err == nil {
		return zone, nil
	}
	// A zone may be newer than the list of irregular words, or a system's own.
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`cannot load the time zone %q (%s); use a name such as 'Europe/Paris' and, on a machine with no zone files, install tzdata or add import _ "time/tzdata" to the program`,
			name, plaintext.Line(err.Error()))
	}
	return zone, nil
}

var zoneWord = regexp.MustCompile(`[A-Za-z]+`)

// irregular are the words of zones' names that are not simply capitalised.
var irregular = strings.Fields(`au es of BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo
	ACT CDT CET CHAT CST EDT EET EST GB GMT HST IN LHI MDT MET MST NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET`)

func spell(word string) string {
	for _, spelling := range irregular {
		if strings.EqualFold(word, spelling) {
			return spelling
		}
	}
	return strings.ToUpper(word[:1]) + strings.ToLower(word[1:])
}
