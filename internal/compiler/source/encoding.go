package source

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// toUTF8 converts wide encodings. It reports false if the conversion replaced
// something, as it does half a surrogate pair.
func toUTF8(data []byte) (string, bool) {
	wide := wideEncoding(data)
	if wide == nil {
		return string(data), true
	}
	text, err := wide.NewDecoder().Bytes(data)
	if err != nil {
		return string(data), false
	}
	again, err := wide.NewEncoder().Bytes(text)
	return string(text), err == nil && bytes.Equal(again, data)
}

// wideEncoding goes by the byte-order mark, or else by the zero half of a
// first character in ASCII.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case len(data) < 2:
		return nil
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
