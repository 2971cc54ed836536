package goname

import (
	"go/token"
	"slices"
	"testing"
)

func TestExported(t *testing.T) {
	for name, want := range map[string]string{
		"send_email": "SendEmail", "campaign_id": "CampaignID", "user_ids": "UserIDs", "https_url": "HTTPSURL",
		"Mixed Case": "MixedCase", "camelCase": "CamelCase", "ACTIVE": "Active", "_type": "Type",
		"größe": "Größe", "名前": "X名前", "2fa": "X2fa", "?": "",
	} {
		if got := Exported(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

func TestConstants(t *testing.T) {
	got := Constants("T", []string{"festive", "", "2xx", "in-flight", "+", "a-b", "a_b"})
	if want := []string{"TFestive", "TEmpty", "T2xx", "TInFlight", "T__2B_", "T_a_2D_b", "T_a_5F_b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzNamesAreValidAndDistinct(f *testing.F) {
	f.Add("", "empty")
	f.Add("a", "A")
	f.Add("ß", "e\u0301")
	f.Fuzz(func(t *testing.T, a, b string) {
		a, b = string([]rune(a)), string([]rune(b))
		names := Constants("T", []string{a, b})
		if a != b && names[0] == names[1] {
			t.Errorf("%q and %q both give %s", a, b, names[0])
		}
		for _, name := range append(names, Exported(a)) {
			if name != "" && (!token.IsIdentifier(name) || !token.IsExported(name)) {
				t.Errorf("%q is not an exported identifier", name)
			}
		}
	})
}
