package cli

import (
	"os"
	"testing"

	"github.com/qgen-go/qgen/internal/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
