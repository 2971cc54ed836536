package source

import "testing"

func TestDecodeGivesTheTextOrWhereItIsDamaged(t *testing.T) {
	for data, want := range map[string]string{
		"":                              "",
		"\xef\xbb\xbfa\ufffd":           "a\ufffd",
		"\xff\xfea\x00\x3d\xd8\x00\xde": "a\U0001f600",
		"\x00a\x00\r\x00\n":             "a\n",
		"\xef\xbb\xbfa\xfc":             "f:1:2: " + notText,
		"\xff\xfea\x00\x3d\xd8b\x00":    "f:1:2: " + notText, // half a pair
		"\xff\xfea\x00b":                "f:1:2: " + notText, // cut short
		"\xff\xfe\x00\x00a\x00\x00\x00": "f:1:1: " + notText, // UTF-32
	} {
		var got string
		if file, err := Decode("f", []byte(data)); err != nil {
			got = err.Error()
		} else {
			got = file.Text
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", data, got, want)
		}
	}
}
