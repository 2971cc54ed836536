package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// openDatabase returns a pool that has reached the database.
func openDatabase(ctx context.Context, url string) (*pgxpool.Pool, error) {
	if url = strings.TrimSpace(url); url == "" {
		return nil, errors.New("no database given; set DATABASE_URL or pass --database-url, " +
			"as in postgres://user@host/database, or use `qgen dev` for a local one")
	}
	config, err := pgxpool.ParseConfig(url)
	if flaw := flawOf(url, config, err); flaw != "" {
		return nil, fmt.Errorf("the database URL is not valid: %s; expected postgres://user@host:port/database?setting=value", flaw)
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 30*time.Second)
	txn.Own(config)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, cmp.Or(ctx.Err(), notConnected(err))
	}
	return pool, nil
}

var (
	urlStart    = regexp.MustCompile(`^postgres(?:ql)?://`)
	otherStart  = regexp.MustCompile(`^(?:psql +|(?:export +)?[A-Z_]+=)?["'“‘]?(?:jdbc:)?[\w+.-]+://`)
	semicolons  = regexp.MustCompile(`(?i)^(?:host|server|data source|user id)=[^;\s]*;`)
	keywordForm = regexp.MustCompile(`^[\w.]+\s*=`)
)

// flawOf says what is wrong with a URL, given what pgx made of it. It never repeats a part that could be the
// password. pgx takes much that is no URL for keywords, and would send them to the default host.
func flawOf(url string, config *pgxpool.Config, err error) string {
	const escape = "percent-encode special characters in the password, as in %40 for @, %2F for / and %25 for %"
	isURL := urlStart.MatchString(url)
	switch {
	case !isURL && otherStart.MatchString(url):
		return fmt.Sprintf("it starts with %q", otherStart.FindString(url))
	case semicolons.MatchString(url):
		return "it is a list of settings with semicolons"
	case !isURL && !keywordForm.MatchString(url):
		return "it does not start with postgres://"
	}
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parseErr.ConnString = ""
		_, reason, _ := strings.Cut(parseErr.Error(), ": ")
		switch {
		case strings.HasPrefix(reason, "invalid port"):
			return "its port is not a number from 1 to 65535; correct it, or " + escape
		case !strings.HasPrefix(reason, "failed to parse as"): // those quote what they stumbled on
			return reason
		case !isURL:
			return "it has a value with a space or a quote that is not in single quotes"
		}
	}
	// An unescaped / or @ moves the rest of the password into the host or the database's name.
	if err != nil || isURL && slices.ContainsFunc([]string{"@" + config.ConnConfig.Host, "/" + config.ConnConfig.Database}, func(part string) bool {
		return strings.Contains(part[1:], "@") && strings.Contains(url, part)
	}) {
		return escape + ", and write parameters as name=value with & between them"
	}
	return ""
}

// notConnected puts the cause on the first line, where pgx has one for each of its attempts.
func notConnected(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Errorf("the database refused the connection: %s%s", refusal.Message, loginRemedy(refusal))
	}
	attempts := strings.Join(strings.Fields(strings.Join(slices.Compact(strings.Split(err.Error(), "\n")), "; ")), " ")
	attempts = strings.Replace(attempts, ":;", ":", 1)
	_, unknownHost := errors.AsType[*net.DNSError](err)
	_, network := errors.AsType[*net.OpError](err)
	remedy := "check that it is running, and its URL"
	switch {
	case unknownHost:
		remedy = "check the name of the host in its URL"
	case !network && !pgconn.Timeout(err) && strings.Contains(strings.ToLower(attempts), "tls"):
		remedy = "check sslmode and sslrootcert in its URL"
	}
	return fmt.Errorf("reaching the database failed; %s: %s", remedy, attempts)
}

func loginRemedy(refusal *pgconn.PgError) string {
	switch class := sqlstate.Class(refusal); {
	case refusal.Code == sqlstate.UndefinedObject, strings.HasPrefix(refusal.Message, "unsupported startup parameter"): // PgBouncer's words
		return "; remove it from the database URL, as a parameter that is not one of pgx's own goes to the server as a setting"
	case class == "22":
		return "; correct it in the database URL"
	case class == "28":
		return "; check the user, the password and sslmode in the database URL"
	case class == "3D":
		return "; create it, or correct its name in the database URL"
	}
	return ""
}
