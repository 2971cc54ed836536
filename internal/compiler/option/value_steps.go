package option

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/goname"
)

var stepName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)

// qualified reads a name that may have a namespace from the start of a text.
func qualified(text string) (parts []string, rest string) {
	for name, rest := firstIdentifier(text); name != ""; name, rest = firstIdentifier(rest[1:]) {
		if parts = append(parts, name); !strings.HasPrefix(rest, ".") || len(parts) == 2 {
			return parts, rest
		}
	}
	return nil, text
}

// readSteps reads a list whose entries have a name, then perhaps a type, and then perhaps one of some kinds.
func readSteps(usual step.Kind, example string, kinds ...step.Kind) func(*model.Queue, string) error {
	return func(q *model.Queue, value string) error {
		for rest, more := value, true; more; rest, more = strings.CutPrefix(rest, ",") {
			var words [][]string
			for word, after := qualified(rest); word != nil; word, after = qualified(rest) {
				words, rest = append(words, word), after
			}
			if len(words) == 0 || rest != "" && rest[0] != ',' {
				return errors.New("expected a list such as '" + example + "'")
			}
			s, err := readStep(words, usual, kinds)
			if err == nil {
				err = addStep(q, s)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func readStep(words [][]string, usual step.Kind, kinds []step.Kind) (*model.Step, error) {
	first, last := words[0], words[len(words)-1]
	s := &model.Step{Name: first[len(first)-1], Kind: usual}
	if words = words[1:]; len(words) > 0 && len(last) == 1 && slices.Contains(kinds, step.Kind(last[0])) {
		s.Kind, words = step.Kind(last[0]), words[:len(words)-1]
	}
	switch {
	case usual == step.Children && len(words) > 0:
		return nil, errors.New("expected only the names of queues, with commas between them")
	case usual == step.Children:
		s.Declared = first
	case len(first) > 1 || !stepName.MatchString(s.Name):
		return nil, fmt.Errorf("%q cannot be a name; use at most 48 lower-case ASCII letters, digits and underscores, and start with a letter", strings.Join(first, "."))
	case s.Name == Checkpoint:
		return nil, errors.New("the name checkpoint is kept for the option; choose another")
	case len(words) > 1:
		return nil, fmt.Errorf("%s has too many words; after a name come its type%s, and then a comma", s.Name, wordIf(len(kinds) > 0, " and one of transactional, at_most_once and timer"))
	case len(words) == 1 && s.Kind == step.Timer:
		return nil, fmt.Errorf("the timer %s has no result; remove its type", s.Name)
	case len(words) == 1:
		s.Declared = words[0]
	}
	return s, nil
}

// SuggestKind is the end of an error about a step's type, if that looks like a misspelled kind.
func SuggestKind(word string) string {
	return diag.Suggest(word, []string{string(step.Transactional), string(step.AtMostOnce), string(step.Timer)})
}

func addStep(q *model.Queue, s *model.Step) error {
	if slices.ContainsFunc(q.Steps, func(other *model.Step) bool { return other.Name == s.Name }) {
		return fmt.Errorf("%s is declared twice; steps, signals and children each need a name of their own", s.Name)
	}
	s.GoName, q.Steps = goname.Exported(s.Name), append(q.Steps, s)
	return nil
}

// stepNames lists the names of some kinds in order, as the order of a declaration means nothing.
func stepNames(q *model.Queue, separator string, kinds ...step.Kind) string {
	var names []string
	for _, s := range q.StepsOf(kinds...) {
		names = append(names, s.Name)
	}
	slices.Sort(names)
	return strings.Join(names, separator)
}
