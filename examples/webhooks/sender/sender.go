// Package sender holds the handler that delivers webhooks.
package sender

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/qgen-go/qgen/examples/webhooks/gen"
	"github.com/qgen-go/qgen/framework"
)

// Sender posts events.
type Sender struct {
	HTTP *http.Client
	// URL gives an endpoint's address.
	URL func(endpoint int64) string
}

// HandleDeliver needs no lock or sequence check: the queue gives it one event of
// an endpoint at a time, and the same one again until it succeeds.
func (s Sender) HandleDeliver(ctx context.Context, job *framework.Job[gen.Deliver]) error {
	event := job.Message
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL(event.EndpointID), bytes.NewReader(event.Payload))
	if err != nil {
		return framework.Fail(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Sequence", strconv.FormatInt(event.Sequence, 10))
	response, err := s.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // lets the connection be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("endpoint %d answered %d", event.EndpointID, response.StatusCode)
	}
	return nil
}
