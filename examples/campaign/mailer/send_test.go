package mailer_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/examples/campaign/mailer"
	"github.com/qgen-go/qgen/examples/campaign/provider"
	"github.com/qgen-go/qgen/framework/queuetest"
)

func TestSendEmailAsksAgainOnlyIfNothingWasSent(t *testing.T) {
	for status, want := range map[int]queuetest.Outcome{
		http.StatusAccepted:        {Kind: queuetest.Done},
		http.StatusTooManyRequests: {Kind: queuetest.Throttled, Delay: 3 * time.Second},
		http.StatusBadRequest:      {Kind: queuetest.Fail},
		// A plain error, which leaves a message of this queue unknown.
		http.StatusBadGateway: {Kind: queuetest.Retry},
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "3")
				w.WriteHeader(status)
				_ = json.NewEncoder(w).Encode(provider.Receipt{ID: "p-1"})
			}))
			defer server.Close()

			job := queuetest.Job(gen.SendEmail{CampaignID: 1, Recipient: "ada@example.com", Region: "eu"})
			receipt, err := mailer.Mailer{HTTP: server.Client(), URL: server.URL}.HandleSendEmail(t.Context(), job)
			if got := queuetest.OutcomeOf(err); got != want {
				t.Errorf("the outcome is %s, want %s; error: %v", got, want, err)
			}
			if err == nil && receipt.ProviderID != "p-1" {
				t.Errorf("the receipt is %+v", receipt)
			}
		})
	}
}
