package manual

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/user/gen"
	"example.com/user/gen/db"
	"github.com/qgen-go/qgen/examples/campaign/app"
	"github.com/qgen-go/qgen/examples/fromriver/jobs"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/framework/fromriver"
	"github.com/qgen-go/qgen/framework/health"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/framework/telemetry"
	"github.com/qgen-go/qgen/framework/telemetry/prometheus"
)

type (
	greeter struct{ out io.Writer }
	mailer  struct{}
	ledger  struct{}
	tracker struct{}
)

var (
	ctx            context.Context
	t              *testing.T
	pool           *pgxpool.Pool
	tx             pgx.Tx
	mux            *http.ServeMux
	client         *gen.Client
	worker         *framework.Worker
	handlers       gen.Handlers
	params         gen.SendEmailParams
	many           []gen.SendEmailParams
	m              *mailer
	sender         gen.DeliverHandler
	id, campaignID int64
	group          int64
	chargeCard     func(context.Context, int64) (gen.Payment, error)
	refundCard     func(context.Context, string) error
	tel            *telemetry.Telemetry
	tenantOf       func(context.Context) string
	fromRequest    func(context.Context) framework.Metadata

	_ gen.GreetHandler    = greeter{}
	_ gen.PostHandler     = &ledger{}
	_ gen.FeedbackHandler = &tracker{}
)
