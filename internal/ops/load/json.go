package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// lines keeps what a decoder has read ahead, to turn its offsets into lines.
type lines struct {
	ahead  bytes.Buffer
	offset int64 // of the start of ahead
	line   int   // of the same
}

func (l *lines) advance(offset int64) {
	l.line += breaks(l.ahead.Next(int(offset - l.offset)))
	l.offset = offset
}

func breaks(text []byte) int { return bytes.Count(text, []byte("\n")) }

// pastBlanks reads on while it finds only white space, which a decoder scans again from its start after each read.
type pastBlanks struct{ io.Reader }

func (r pastBlanks) Read(p []byte) (n int, err error) {
	for blank := true; blank && err == nil && n < len(p); {
		var more int
		more, err = r.Reader.Read(p[n:])
		blank, n = len(bytes.TrimSpace(p[n:n+more])) == 0, n+more
	}
	return n, err
}

// readJSON reads any sequence of objects and arrays of objects, which covers JSON Lines.
func (r *reader) readJSON(in io.Reader) error {
	at := &lines{line: 1 + r.SkipLines}
	decoder := json.NewDecoder(io.TeeReader(pastBlanks{in}, &at.ahead))
	for inArray := false; !r.problems.full(); {
		more := decoder.More()
		at.advance(decoder.InputOffset())
		r.text.record = 0
		if !more || !inArray && bytes.HasPrefix(at.ahead.Bytes(), []byte("[")) {
			_, err := decoder.Token()
			if errors.Is(err, io.EOF) && !inArray {
				if r.batch.count > 0 && len(r.problems.List) == 0 {
					r.ignoring.refuseUnused(&r.problems, 0)
				}
				return nil
			}
			if err != nil {
				return r.malformed(at, err)
			}
			inArray = !inArray
			continue
		}
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return r.malformed(at, err)
		}
		at.advance(decoder.InputOffset() - int64(len(raw)))
		if err := r.object(at.line, raw); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) malformed(at *lines, err error) error {
	rest := bytes.TrimLeft(at.ahead.Bytes(), ", \t\n")
	line := at.line + breaks(at.ahead.Bytes()) - breaks(rest)
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, errLongRecord):
		return r.stop(line, err.Error())
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return r.stop(line, "the JSON ends too soon; close its quotes and brackets, or check that the file is complete")
	case !syntax:
		return err
	}
	// The offset in a decoder's error leaves out what Token has read.
	if again, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest, new(json.RawMessage))); ok && again.Error() == err.Error() {
		line += breaks(rest[:max(again.Offset-1, 0)])
	}
	if secrecyOf(r.batch.queue) {
		err = errors.New("a character is out of place")
	}
	return r.stop(line, fmt.Sprintf("it is not valid JSON: %v; use double quotes, no comments, and commas only between the items of an array or object", err))
}

// object adds the message in raw, which is valid JSON and starts on a line.
func (r *reader) object(line int, raw json.RawMessage) error {
	if raw[0] != '{' {
		r.problems.add(line, "", fmt.Sprintf(`a message is an object, as in {"column": 1}, and this is %s; put it in one`,
			secrecyOf(r.batch.queue).show(string(raw), "not one")))
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	var fields []field
	for at, counted := line, int64(0); decoder.More(); {
		if r.problems.full() {
			return errStop
		}
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		at, counted = at+breaks(raw[counted:decoder.InputOffset()]), decoder.InputOffset()
		var member json.RawMessage
		if err := decoder.Decode(&member); err != nil {
			return err
		}
		key, _ := token.(string)
		if r.ignoring.covers(key) {
			continue
		}
		switch c, err := r.find(key); {
		case err != nil:
			r.problems.add(at, "", err.Error())
		case slices.ContainsFunc(fields, func(f field) bool { return f.column == c }):
			r.problems.add(at, r.columns[c].Name, "the message gives it twice; remove one")
		default:
			fields = append(fields, field{column: c, line: at, text: string(member)})
		}
	}
	return r.add(line, fields)
}
