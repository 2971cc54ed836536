package codec

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// Addr is the codec of an inet that holds one address.
func Addr() Codec[netip.Addr] {
	return Codec[netip.Addr]{
		encode: func(v netip.Addr) (string, error) {
			switch {
			case !v.IsValid():
				return "", errors.New("the zero netip.Addr is no address")
			case v.Zone() != "":
				return "", fmt.Errorf("inet cannot store the zone of %s", v)
			}
			return v.String(), nil
		},
		decode: func(text string) (netip.Addr, error) {
			prefix, err := parsePrefix(text)
			if err == nil && !prefix.IsSingleIP() {
				err = fmt.Errorf("a netip.Addr cannot hold the mask of %s; map the column to net/netip.Prefix in qgen.yaml", text)
			}
			return prefix.Addr(), err
		},
	}
}

// Prefix is the codec of an inet with a mask or, if network is set, of a cidr.
func Prefix(network bool) Codec[netip.Prefix] {
	return Codec[netip.Prefix]{
		decode: parsePrefix,
		encode: func(v netip.Prefix) (string, error) {
			switch {
			case !v.IsValid():
				return "", errors.New("the netip.Prefix is not valid")
			case network && v != v.Masked():
				return "", fmt.Errorf("%s has bits set beyond its mask; the network is %s", v, v.Masked())
			}
			return v.String(), nil
		},
	}
}

// parsePrefix also takes a bare address, as PostgreSQL writes one in an array.
func parsePrefix(text string) (netip.Prefix, error) {
	if strings.Contains(text, "/") {
		return netip.ParsePrefix(text)
	}
	addr, err := netip.ParseAddr(text)
	return netip.PrefixFrom(addr, addr.BitLen()), err
}
