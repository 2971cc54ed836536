package queuetest

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"
)

func TestDifferenceOverlooksOnlyWhatStorageChanges(t *testing.T) {
	type message struct {
		At      time.Time
		Payload json.RawMessage
		Tags    []string
		Address netip.Addr
	}
	at := time.Unix(1e9, 1999)
	for name, c := range map[string]struct {
		want, got message
		equal     bool
	}{
		"nanoseconds":  {message{At: at}, message{At: at.Truncate(time.Microsecond).UTC()}, true},
		"milliseconds": {message{At: at}, message{At: at.Add(time.Millisecond)}, false},
		"spelling":     {message{Payload: []byte(`{"b":1,"a":2}`)}, message{Payload: []byte(`{"a": 2, "b": 1}`)}, true},
		"large ids":    {message{Payload: []byte(`9007199254740993`)}, message{Payload: []byte(`9007199254740992`)}, false},
		"no JSON":      {message{}, message{Payload: []byte(`null`)}, false},
		"empty":        {message{}, message{Tags: []string{}}, true},
		"same address": {message{Address: netip.IPv6Loopback()}, message{Address: netip.MustParseAddr("::1")}, true},
		"addresses":    {message{Address: netip.IPv6Loopback()}, message{Address: netip.IPv6Unspecified()}, false},
	} {
		if diff := difference([]message{c.want}, []message{c.got}); (diff == "") != c.equal {
			t.Errorf("%s: want equal to be %v, got the difference %q", name, c.equal, diff)
		}
	}
}
