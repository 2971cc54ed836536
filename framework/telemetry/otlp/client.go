package otlp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/framework/internal/backoff"
)

// client is the transport under OpenTelemetry's exporter.
type client struct {
	url     string
	headers http.Header
	timeout time.Duration // for a batch, with its retries; zero for none
}

func (*client) Start(context.Context) error { return nil }
func (*client) Stop(context.Context) error  { return nil }

// UploadTraces sends one batch, and again while the collector is away or busy.
func (c *client) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	// TracesData has the encoding of the export request, whose own package links gRPC.
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	for failures := 1; ; failures++ {
		again, after, err := c.post(ctx, body)
		if !again {
			return err
		}
		select {
		case <-time.After(max(after, backoff.Outage.After(failures))):
		case <-ctx.Done():
			return err
		}
	}
}

// post also says whether to try again, and how long the collector asks to wait first.
func (c *client) post(ctx context.Context, body []byte) (again bool, after time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	request.Header = c.headers.Clone()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return true, 0, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 1<<16) // so that the connection is used again
	if response.StatusCode/100 == 2 {
		return false, 0, nil
	}
	err = fmt.Errorf("the collector at %s answers %s; check %sENDPOINT and %[3]sHEADERS", request.URL.Host, response.Status, general)
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // zero if it is absent or a date
		return true, time.Duration(seconds) * time.Second, err
	}
	return false, 0, err
}
