package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRecordBytes bounds the memory that a quote or a bracket left open can take. Escapes
// can make a message twice its size in the file, if each of JSON's \u0000 counts as two bytes.
const maxRecordBytes = 2*maxMessageBytes + 1<<20

var errLongRecord = fmt.Errorf("the message does not end within the limit of %d bytes; close its quote or bracket, or store the content elsewhere and send its key", maxMessageBytes)

// text is the input as UTF-8, with every line ending a line feed.
type text struct {
	ctx       context.Context
	in        io.Reader
	converted bool // from another encoding, where U+FFFD stands for what could not be
	afterCR   bool
	record    int  // bytes read since the last record ended
	overrun   bool // stays set, as a decoder drops the error that it meets while it looks ahead
}

func decode(ctx context.Context, data io.Reader, label string) (*text, error) {
	in := bufio.NewReader(data)
	mark, err := in.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	t := &text{ctx: ctx, converted: string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff"}
	var decoder transform.Transformer = transform.Nop
	if label != "" {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, fmt.Errorf("--encoding cannot be %q; expected a name such as utf-8, windows-1252, utf-16le or shift_jis", label)
		}
		if encoding != unicode.UTF8 {
			decoder, t.converted = encoding.NewDecoder(), true
		}
	}
	t.in = transform.NewReader(in, unicode.BOMOverride(decoder))
	return t, nil
}

func (t *text) Read(p []byte) (int, error) {
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	if t.overrun = t.overrun || t.record > maxRecordBytes; t.overrun {
		return 0, errLongRecord
	}
	n, err := t.in.Read(p)
	t.record += n - 4*min(bytes.Count(p[:n], []byte(`\u`)), n/6)
	out := p[:0]
	for _, b := range p[:n] {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !t.afterCR:
			out = append(out, b)
		}
		t.afterCR = b == '\r'
	}
	return len(out), err
}

// check refuses a piece of the input that was not in the encoding it was read in.
func (t *text) check(piece string) error {
	switch {
	case !utf8.ValidString(piece):
		return errors.New(`it is not UTF-8; save the file as UTF-8, or name its encoding, as in --encoding windows-1252 for Excel's plain "CSV" in the West`)
	case t.converted && strings.ContainsRune(piece, utf8.RuneError):
		return errors.New("it has a character that is not valid in the file's encoding; save the file as UTF-8, or correct --encoding")
	}
	return nil
}
