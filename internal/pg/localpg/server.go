// Package localpg runs a private PostgreSQL server that needs no set-up. The
// server listens on loopback only, asks for a password, and ends when the
// process that started it does, however that ends.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"sync"
)

const (
	host      = "127.0.0.1"
	superuser = "postgres"
)

// Config describes a server. The zero value gives a temporary one.
type Config struct {
	// Dir keeps the data, password, port and log between runs. If it is empty,
	// they go in a temporary folder that is removed with the server.
	Dir string
	// Settings are server parameters, such as "fsync": "off". The address and
	// the port cannot be set.
	Settings map[string]string
	// Log, if set, is told of steps that take long, such as a download.
	Log func(line string)
	// StandbyOf, if set, makes new data a copy of that server's, which follows it until pg_promote is called.
	StandbyOf *Server
	// PasswordOf, if set, gives new data that server's password.
	PasswordOf *Server
}

// Server is a private server. Its methods are safe for concurrent use.
type Server struct {
	folder   *folder
	guard    *guard
	install  installation
	settings map[string]string
	port     int

	mu      sync.Mutex
	process *process // nil after Crash or Stop
	stopped bool
}

// Start starts a server and returns once it takes connections. ctx bounds the
// start alone; the server runs until Stop.
func Start(ctx context.Context, config Config) (*Server, error) {
	return start(ctx, config, systemFinder(config.Log))
}

func start(ctx context.Context, config Config, finder finder) (*Server, error) {
	folder, err := openFolder(config.Dir)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	guard, err := newGuard(folder)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), folder.close())
	}
	s := &Server{folder: folder, guard: guard, settings: config.Settings}
	if config.PasswordOf != nil {
		err = folder.follow(config.PasswordOf.folder)
	}
	if err == nil {
		err = s.boot(ctx, finder, config.StandbyOf)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), s.Stop())
	}
	return s, nil
}

func (s *Server) boot(ctx context.Context, finder finder, primary *Server) error {
	major, err := s.folder.major()
	if err != nil {
		return err
	}
	s.install, err = finder.find(ctx, major, s.folder.owner)
	if err != nil {
		if major != anyMajor {
			return fmt.Errorf("the data in %s needs PostgreSQL %d; delete that folder to start afresh with another version: %w", s.folder.dir, major, err)
		}
		return err
	}
	if major == anyMajor {
		if err := s.initialise(ctx, primary); err != nil {
			return err
		}
	}
	// Another process can take the port between our probe and the server's bind.
	preferred := s.folder.lastPort()
	for range 5 {
		if s.port, err = FreePort(preferred); err != nil {
			return err
		}
		if err = s.launch(ctx); !errors.Is(err, errPortTaken) {
			break
		}
		preferred = 0
	}
	if err != nil {
		return err
	}
	return s.folder.keepPort(s.port)
}

// FreePort returns preferred if that is free, and otherwise any free port.
func FreePort(preferred int) (int, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(preferred)))
	if err != nil {
		if preferred != 0 {
			return FreePort(0)
		}
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// URL connects to the database "postgres" as the superuser.
func (s *Server) URL() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, s.folder.password),
		Host:     net.JoinHostPort(host, strconv.Itoa(s.port)),
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// Major is the server's major version.
func (s *Server) Major() int { return s.install.major }

// PID is the postmaster's process id, or 0 after Crash or Stop.
func (s *Server) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process == nil {
		return 0
	}
	return s.process.pid()
}

// Crash ends the server without a checkpoint. Restart then recovers its data.
func (s *Server) Crash() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.halt(immediate)
}

// Restart shuts the server down if it is running, and starts it at the same URL.
func (s *Server) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return errors.New("restart PostgreSQL: the server was stopped for good; use Crash to stop it for a while")
	}
	if err := s.halt(fast); err != nil {
		return err
	}
	if err := s.launch(ctx); err != nil {
		return fmt.Errorf("restart PostgreSQL: %w", err)
	}
	return nil
}

// Stop ends the server and frees its folder. Further calls do nothing.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil
	}
	s.stopped = true
	mode := fast
	if s.folder.temporary {
		mode = immediate
	}
	return errors.Join(s.halt(mode), s.folder.close(), s.guard.close())
}
