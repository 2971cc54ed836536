package dashboard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework/dashboard"
)

// The dashboard is mounted on a server that has its own authentication.
func ExampleNew() {
	pool, closePool := database(gen.Migrate)
	defer closePool()

	mux := http.NewServeMux()
	mux.Handle("/queues/", dashboard.New(pool, dashboard.Options{
		Prefix:   "/queues",
		Hosts:    []string{"ops.example.com"},
		ReadOnly: true,
	}))

	overview := httptest.NewRecorder()
	mux.ServeHTTP(overview, httptest.NewRequest(http.MethodGet, "https://ops.example.com/queues/", nil))
	fmt.Println(overview.Code, "and lists the queue:", strings.Contains(overview.Body.String(), "greet"))
	// Output: 200 and lists the queue: true
}

// A visitor has to come by one of the hosts, and then sign in with the token.
func ExampleOptions() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	pages := dashboard.New(pool, dashboard.Options{Hosts: []string{"ops.example.com"}, Token: "a secret from your environment"})

	for _, host := range []string{"www.example.com", "ops.example.com"} {
		answer := httptest.NewRecorder()
		pages.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "https://"+host+"/", nil))
		fmt.Println(host, http.StatusText(answer.Code))
	}
	// Output:
	// www.example.com Forbidden
	// ops.example.com Unauthorized
}
