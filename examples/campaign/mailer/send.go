// Package mailer holds the campaign's handlers.
package mailer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/examples/campaign/provider"
	"github.com/qgen-go/qgen/framework"
)

// Mailer talks to the provider.
type Mailer struct {
	HTTP *http.Client
	URL  string
}

// HandleSendEmail asks for another try only when it knows that nothing was sent.
// Any other error leaves the message unknown.
func (m Mailer) HandleSendEmail(ctx context.Context, job *framework.Job[gen.SendEmail]) (gen.Receipt, error) {
	body, err := json.Marshal(provider.Email{Campaign: job.Message.CampaignID, To: job.Message.Recipient, Region: job.Message.Region})
	if err != nil {
		return gen.Receipt{}, framework.Fail(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+"/send", bytes.NewReader(body))
	if err != nil {
		return gen.Receipt{}, framework.Fail(err)
	}
	response, err := m.HTTP.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return gen.Receipt{}, framework.RetryAfter(5*time.Second, err)
	} else if err != nil {
		return gen.Receipt{}, err
	}
	defer response.Body.Close()

	err = fmt.Errorf("the provider answered %s", response.Status)
	switch response.StatusCode {
	case http.StatusAccepted:
		var receipt provider.Receipt
		if err := json.NewDecoder(response.Body).Decode(&receipt); err != nil {
			return gen.Receipt{}, fmt.Errorf("read the provider's receipt: %w", err)
		}
		return gen.Receipt{ProviderID: receipt.ID}, nil
	case http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return gen.Receipt{}, framework.Throttled(time.Duration(max(seconds, 1))*time.Second, err)
	case http.StatusBadRequest:
		return gen.Receipt{}, framework.Fail(err)
	}
	return gen.Receipt{}, err
}
