package dashboard_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// visitor is a browser without scripts, on a dashboard of its own.
type visitor struct {
	*testing.T
	pool   *pgxpool.Pool
	url    string
	client *http.Client
}

func visit(t *testing.T, options dashboard.Options) *visitor {
	t.Parallel()
	pool := migrated.Pool(t)
	return serve(t, pool, dashboard.New(pool, options))
}

func serve(t *testing.T, pool *pgxpool.Pool, handler http.Handler) *visitor {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	v := &visitor{T: t, pool: pool, url: server.URL, client: server.Client()}
	jar, err := cookiejar.New(nil)
	v.must(err)
	v.client.Jar = jar
	return v
}

func (v *visitor) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func (v *visitor) exec(sql string, args ...any) {
	v.Helper()
	_, err := v.pool.Exec(v.Context(), sql, args...)
	v.must(err)
}

// dead puts messages numbered 1 to n in queue.plain, each with an error.
func (v *visitor) dead(n int, note, failure string) {
	v.Helper()
	v.exec(`INSERT INTO queue.plain (n, note, q_state, q_finished_at, q_errors)
		SELECT generate_series(1, $1::int), $2, 'dead', now(), jsonb_build_array(
			jsonb_build_object('attempt', 1, 'at', now(), 'error', 'the first failure'),
			jsonb_build_object('attempt', 2, 'at', now(), 'error', $3::text))`, n, note, failure)
}

func (v *visitor) expect(want, sql string) {
	v.Helper()
	var got string
	v.must(v.pool.QueryRow(v.Context(), "SELECT ("+sql+")::text").Scan(&got))
	if got != want {
		v.Errorf("%s is %s, want %s", sql, got, want)
	}
}

// page is an answer, after redirects.
type page struct {
	v            *visitor
	status       int
	header       http.Header
	source, text string
	address      string
}

var tags = regexp.MustCompile(`<[^>]*>`)

// send makes a request with headers given as name, value, name, value.
func (v *visitor) send(method, path string, form url.Values, headers ...string) page {
	v.Helper()
	r, err := http.NewRequestWithContext(v.Context(), method, v.url+path, strings.NewReader(form.Encode()))
	v.must(err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := v.client.Do(r)
	v.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	v.must(err)
	text := strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(string(body), " "))), " ")
	return page{v, response.StatusCode, response.Header, string(body), text, response.Request.URL.String()}
}

func (v *visitor) get(path string) page {
	v.Helper()
	return v.send(http.MethodGet, path, nil)
}

func (v *visitor) post(path string, form url.Values) page {
	v.Helper()
	return v.send(http.MethodPost, path, form)
}

// await reloads a page until its text matches every pattern, since figures are cached.
func (v *visitor) await(path string, patterns ...string) page {
	v.Helper()
	p, deadline := v.get(path), time.Now().Add(time.Minute)
	for _, pattern := range patterns {
		for wanted := regexp.MustCompile(pattern); !wanted.MatchString(p.text); p = v.get(path) {
			if time.Now().After(deadline) {
				v.Fatalf("%s never showed %q:\n%s", path, pattern, p.text)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return p
}

func (p page) shows(status int, texts ...string) page {
	p.v.Helper()
	if p.status != status {
		p.v.Fatalf("the status is %d, want %d:\n%s", p.status, status, p.text)
	}
	for _, text := range texts {
		if !strings.Contains(p.text, text) {
			p.v.Fatalf("the page lacks %q:\n%s", text, p.text)
		}
	}
	return p
}

// at checks the page's address.
func (p page) at(path string) page {
	p.v.Helper()
	if got, _, _ := strings.Cut(strings.TrimPrefix(p.address, p.v.url), "#"); got != path {
		p.v.Errorf("the page is %s, want %s", got, path)
	}
	return p
}

func (p page) lacks(texts ...string) page {
	p.v.Helper()
	for _, text := range texts {
		if strings.Contains(p.source, text) {
			p.v.Errorf("the page has %q:\n%s", text, p.text)
		}
	}
	return p
}

func (p page) follow(text string) page {
	p.v.Helper()
	link := regexp.MustCompile(`href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text) + `<`).FindStringSubmatch(p.source)
	if link == nil {
		p.v.Fatalf("no link says %q:\n%s", text, p.text)
	}
	return p.v.send(http.MethodGet, html.UnescapeString(link[1]), nil, "Referer", p.address)
}

// submit sends the hidden fields of the form whose address ends so, and a button's name and value if they are given.
func (p page) submit(ending string, button ...string) page {
	p.v.Helper()
	form := regexp.MustCompile(`(?s)action="([^"]*` + ending + `(?:\?[^"]*)?)">(.*?)</form>`).FindStringSubmatch(p.source)
	if form == nil {
		p.v.Fatalf("no form goes to %q:\n%s", ending, p.text)
	}
	values := url.Values{}
	if len(button) > 0 {
		values.Set(button[0], button[1])
	}
	for _, field := range regexp.MustCompile(`type="hidden" name="([^"]*)" value="([^"]*)"`).FindAllStringSubmatch(form[2], -1) {
		values.Add(field[1], html.UnescapeString(field[2]))
	}
	return p.v.send(http.MethodPost, html.UnescapeString(form[1]), values, "Referer", p.address)
}

// confirm answers a question. On a busy machine the action gets a page of its own, whose text then comes first.
func (p page) confirm() page {
	p.v.Helper()
	if p = p.submit("/apply"); !strings.Contains(p.address, "/task/") {
		return p
	}
	task := p.v.await(strings.TrimPrefix(p.address, p.v.url), "Done In ")
	p = task.follow("Back to the queue")
	p.text = task.text + p.text
	return p
}
