package localpg

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// What a server's folder holds.
const (
	dataDir      = "data"
	newDataDir   = "data.new"
	lockFile     = "lock"
	logFile      = "log"
	loginFile    = "login"
	passwordFile = "password"
	portFile     = "port"
	pidFile      = dataDir + "/postmaster.pid"
)

// folder is a server's files, locked against other users.
type folder struct {
	dir       string // absolute
	temporary bool
	lock      *flock.Flock
	owner     account
	entry     entry
	password  string
}

func openFolder(dir string) (f *folder, err error) {
	f = &folder{temporary: dir == ""}
	if f.temporary {
		dir, err = os.MkdirTemp("", "qgen-postgres-")
	} else {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return nil, err
	}
	if f.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.path(lockFile))
	if err := f.prepare(); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *folder) prepare() error {
	locked, err := f.lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock %s: %w", f.dir, err)
	}
	if !locked {
		return fmt.Errorf("%s is in use by another server; stop that one first, or connect to it through DATABASE_URL", f.dir)
	}
	f.owner = accountFor(f.path(dataDir))
	if f.entry, err = f.owner.enter(f.dir); err != nil {
		return err
	}

	if _, err := os.Stat(f.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		f.password = rand.Text()
		return os.WriteFile(f.path(passwordFile), []byte(f.password), 0o600)
	}
	password, err := os.ReadFile(f.path(passwordFile))
	if err != nil {
		return fmt.Errorf("read the server's password: %w; delete %s to start afresh", err, f.dir)
	}
	f.password = strings.TrimSpace(string(password))
	return nil
}

// follow takes over a primary's password, and leaves it where a standby's programs read it.
func (f *folder) follow(primary *folder) error {
	f.password = primary.password
	return errors.Join(
		os.WriteFile(f.path(passwordFile), []byte(f.password), 0o600),
		os.WriteFile(f.path(loginFile), []byte("*:*:*:"+superuser+":"+f.password+"\n"), 0o600),
		f.owner.own(f.path(loginFile)))
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// major is the version that made the data, or anyMajor if there is none yet.
func (f *folder) major() (int, error) {
	if _, err := os.Stat(f.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	major, err := readNumber(f.path(dataDir + "/PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("read the data's version: %w; delete %s to start afresh", err, f.dir)
	}
	return major, nil
}

// lastPort is the port of the previous run, or 0. Using it again keeps the URL
// that the user has copied elsewhere valid.
func (f *folder) lastPort() int {
	port, _ := readNumber(f.path(portFile))
	return port
}

func (f *folder) keepPort(port int) error {
	return os.WriteFile(f.path(portFile), []byte(strconv.Itoa(port)), 0o600)
}

func readNumber(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// ready reads the postmaster's own report, as pg_ctl does. A connection would
// not do: it could reach another process that has taken the port.
func (f *folder) ready(pid int) bool {
	const pidLine, statusLine = 0, 7
	text, err := os.ReadFile(f.path(pidFile))
	if err != nil {
		return false
	}
	lines := strings.Split(string(text), "\n")
	return len(lines) > statusLine &&
		strings.TrimSpace(lines[pidLine]) == strconv.Itoa(pid) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

func (f *folder) newLog() (*os.File, error) {
	return os.OpenFile(f.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}

// logTail is the end of the log, for an error message.
func (f *folder) logTail() string {
	const keep = 10
	text, err := os.ReadFile(f.path(logFile))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}

func (f *folder) close() error {
	err := errors.Join(f.entry.close(), f.lock.Unlock())
	if f.temporary {
		err = errors.Join(err, os.RemoveAll(f.dir))
	}
	return err
}
