package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/localpg"
)

// server is the PostgreSQL server that all contenders use.
type server struct {
	url     string
	private *localpg.Server // nil if it is DATABASE_URL's
	admin   *pgxpool.Pool
	about   string
}

func serverSettings(quick bool) map[string]string {
	return map[string]string{"fsync": strconv.FormatBool(!quick), "shared_buffers": "1GB", "max_wal_size": "8GB", "max_connections": "400"}
}

func openServer(ctx context.Context, quick bool) (*server, error) {
	s := &server{url: os.Getenv("DATABASE_URL")}
	var err error
	if s.url == "" {
		if s.private, err = localpg.Start(ctx, localpg.Config{Settings: serverSettings(quick)}); err != nil {
			return nil, err
		}
		s.url = s.private.URL()
	}
	if s.admin, err = pgxpool.New(ctx, s.url); err == nil {
		err = s.admin.QueryRow(ctx, `SELECT format('PostgreSQL %s, fsync %s, shared_buffers %s',
			current_setting('server_version'), current_setting('fsync'), current_setting('shared_buffers'))`).Scan(&s.about)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.about += fmt.Sprintf("; %s on %d cores", runtime.Version(), runtime.NumCPU())
	return s, nil
}

func (s *server) close() {
	if s.admin != nil {
		s.admin.Close()
	}
	if s.private != nil {
		_ = s.private.Stop()
	}
}

// play has the contenders run in turn, some number of times.
func (s *server) play(ctx context.Context, sc scenario, runs int, o order) (result, error) {
	r := result{Scenario: sc.name, About: sc.about, Machine: s.about, Contenders: make([]series, len(sc.contenders))}
	for range runs {
		for i, c := range sc.contenders {
			o.Scenario, o.Contender = sc.name, c.name
			figures, err := s.measure(ctx, o)
			if err != nil {
				return r, fmt.Errorf("%s, %s: %w", sc.name, c.name, err)
			}
			r.Contenders[i] = series{c.name, append(r.Contenders[i].Runs, figures)}
		}
	}
	return r, nil
}

// measure has one contender run in a new database and a process of its own, so
// that neither holds anything left by another.
func (s *server) measure(ctx context.Context, o order) (figures []figure, err error) {
	o.URL, o.Database = s.url, "qgen_bench_"+strings.ToLower(rand.Text())
	if s.private != nil {
		o.Postmaster = s.private.PID()
	}
	if _, err := s.admin.Exec(ctx, "CREATE DATABASE "+o.Database); err != nil {
		return nil, err
	}
	defer func() { _, _ = s.admin.Exec(context.WithoutCancel(ctx), "DROP DATABASE "+o.Database+" WITH (FORCE)") }()
	cmd, err := o.command(ctx)
	if err != nil {
		return nil, err
	}
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &figures)
	}
	return figures, err
}

// orderVariable makes this program carry out an order and print its figures.
const orderVariable = "QGEN_BENCH_ORDER"

type order struct {
	Scenario, Contender string
	Quick               bool
	URL, Database       string
	Postmaster          int // its process id; zero if the server is not ours
	Profile             string
	Helper              bool // the process was started by the contender itself
}

func (o order) command(ctx context.Context) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(o)
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Stderr = append(os.Environ(), orderVariable+"="+string(text)), os.Stderr
	return cmd, err
}

func obey(ctx context.Context, text string) error {
	l := &lab{}
	err := json.Unmarshal([]byte(text), &l.order)
	if err != nil {
		return err
	}
	if l.pool, err = l.connect(ctx); err != nil {
		return err
	}
	if l.Profile != "" {
		file, err := os.Create(l.Profile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	for _, s := range scenarios() {
		for _, c := range s.contenders {
			if s.name == l.Scenario && c.name == l.Contender {
				figures, err := c.run(ctx, l)
				if err != nil {
					return err
				}
				return json.NewEncoder(os.Stdout).Encode(figures)
			}
		}
	}
	return fmt.Errorf("no contender %s in %s", l.Contender, l.Scenario)
}
