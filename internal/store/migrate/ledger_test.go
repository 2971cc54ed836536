package migrate

import (
	"strings"
	"testing"
)

func TestOldServerIsRefused(t *testing.T) {
	if err := checkServer(13_0021); err == nil || !strings.Contains(err.Error(), "PostgreSQL 13, but qgen needs 14") {
		t.Errorf("version 13: %v", err)
	}
	if err := checkServer(14_0000); err != nil {
		t.Errorf("version 14: %v", err)
	}
}
