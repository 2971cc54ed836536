package load_test

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/ops/load"
)

func TestRefusalsShowNoSecret(t *testing.T) {
	r := newRig(t)
	r.Exec(`UPDATE qgen.queues SET declaration = jsonb_set(declaration, '{options}', coalesce(declaration -> 'options', '{}') || '{"secret": "words"}') WHERE name = 'typed'`)
	r.Exec(`ALTER TABLE queue.typed ADD CHECK (words NOT LIKE '%check'), ADD CHECK (CASE WHEN seq = 2 THEN words::integer > 0 END);
		CREATE FUNCTION public.tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no %', NEW.words USING ERRCODE = TG_ARGV[0]; END $$;
		CREATE TRIGGER a BEFORE INSERT ON queue.typed FOR EACH ROW WHEN (NEW.seq = 3) EXECUTE FUNCTION public.tell('23514');
		CREATE TRIGGER b BEFORE INSERT ON queue.typed FOR EACH ROW WHEN (NEW.seq = 4) EXECUTE FUNCTION public.tell('42501');
		CREATE CONSTRAINT TRIGGER c AFTER INSERT ON queue.typed INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.seq = 5) EXECUTE FUNCTION public.tell('P0001')`)
	files := map[string]string{
		"seq,words\n1,Z77check":         `in:2: column "words": it breaks the constraint`,
		"seq,words\n2,Z77":              "in:2: the database refuses it with SQLSTATE 22P02",
		"seq,words\n3,Z77":              "SQLSTATE 23514",
		"seq,words\n4,Z77":              "SQLSTATE 42501",
		"seq,words\n5,Z77":              "SQLSTATE P0001",
		"seq,words\nZ77,1":              `in:2: column "seq": the value cannot be read as`,
		"seq,words\n1,7.77E+11":         "loses digits",
		"seq,net\n1,10.77.0.1/16":       `column "net"`,
		"Z77,1\n":                       "the first line must be the header",
		"seq,Z77\n":                     "cell 2 of the header names no column",
		"seq,words,owner\n1,Z77,a":      "pass --ignore 'owner'",
		"seq,\n1,Z77":                   "cell 2 holds a value",
		`["Z77"]`:                       "a message is an object",
		`{"seq":1,"words":Z77}`:         "not valid JSON",
		`{"seq":{"words":"Z77"}}`:       "a single value",
		`{"seq":1,"words":"Z77\u0000"}`: "NUL",
		`{"seq":1,"words":"Z77\ud800"}`: "surrogate",
		`{"seq":1,"bigs":[1,"Z77"]}`:    "element 2",
	}
	for _, column := range strings.Fields("small exact double code flag blob key day clock moment span doc tree host net tone bigs") {
		files["seq,"+column+"\n1,Z77Z77Z77"] = `in:2: column "` + column + `"`
	}
	for data, want := range files {
		_, err := r.load("typed", data, load.Dialect{}, load.Options{})
		if r.expectError(err, want); err != nil && (strings.Contains(err.Error(), "77") || strings.Contains(err.Error(), "'Z'")) {
			t.Errorf("the refusal of %q shows it: %v", data, err)
		}
	}
	r.enqueue("typed", "seq,words\n1,Z77")
	r.expect("Z77", "SELECT words FROM queue.typed")
}
