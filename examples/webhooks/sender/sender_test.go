package sender_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/webhooks/gen"
	"github.com/qgen-go/qgen/examples/webhooks/sender"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

// endpoint answers with the statuses in turn. The channel gets each request's sequence number.
func endpoint(t *testing.T, statuses ...int) (sender.Sender, chan string) {
	seen := make(chan string, len(statuses))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(statuses[len(seen)])
		seen <- r.Header.Get("Webhook-Sequence")
	}))
	t.Cleanup(server.Close)
	return sender.Sender{HTTP: server.Client(), URL: func(int64) string { return server.URL }}, seen
}

func TestOnlySuccessEndsAnEvent(t *testing.T) {
	for status, want := range map[int]queuetest.Kind{200: queuetest.Done, 204: queuetest.Done, 404: queuetest.Retry, 503: queuetest.Retry} {
		s, _ := endpoint(t, status)
		err := s.HandleDeliver(t.Context(), queuetest.Job(gen.Deliver{EndpointID: 1, Sequence: 1, Payload: []byte(`{}`)}))
		if got := queuetest.OutcomeOf(err); got.Kind != want {
			t.Errorf("status %d gives %s, want %s", status, got, want)
		}
	}
}

func TestRefusedEventHoldsBackTheNext(t *testing.T) {
	pool := queuetest.Database(t, gen.Migrate)
	client := gen.NewClient(pool)
	s, seen := endpoint(t, 503, 200, 200)
	worker, err := gen.NewWorker(pool, gen.Handlers{Deliver: s}, framework.Config{})
	if err != nil {
		t.Fatal(err)
	}
	first := gen.DeliverParams{EndpointID: 1, Sequence: 1, Payload: []byte(`{"paid":false}`)}
	second := gen.DeliverParams{EndpointID: 1, Sequence: 2, Payload: []byte(`{"paid":true}`)}
	if _, err := client.Deliver.EnqueueMany(t.Context(), []gen.DeliverParams{first, second}); err != nil {
		t.Fatal(err)
	}

	queuetest.Drain(t, worker)
	queuetest.WantEnqueued(t, &client.Deliver, gen.Deliver(first), gen.Deliver(second))

	queuetest.Advance(t, pool, time.Minute)
	if tally := queuetest.Drain(t, worker); tally != (queuetest.Tally{Done: 2}) {
		t.Fatalf("after the backoff: %+v", tally)
	}
	if got := []string{<-seen, <-seen, <-seen}; !slices.Equal(got, []string{"1", "1", "2"}) {
		t.Errorf("the endpoint saw the events %q", got)
	}
}
