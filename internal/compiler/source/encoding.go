package source

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 decodes a file by its byte-order mark. If it had to be converted,
// U+FFFD stands for what could not be, such as half a surrogate pair.
func toUTF8(data []byte) (text string, converted bool, err error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked(data).NewDecoder()), data)
	return string(decoded), !bytes.HasSuffix(data, decoded), err
}

// unmarked is the encoding of a file with no mark. The manual allows
// UTF-16 even so, in which half of a first character in ASCII is zero.
func unmarked(data []byte) encoding.Encoding {
	switch bytes.IndexByte(data, 0) {
	case 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}
