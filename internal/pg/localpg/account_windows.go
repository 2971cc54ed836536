package localpg

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// account is who runs PostgreSQL: on Windows, always the current user,
// but without an administrator's rights, with which it refuses to run.
type account struct{}

func accountFor(string) account { return account{} }

func (account) String() string { return "the current user" }

// apply gives cmd its own process group: Ctrl-C must not stop the server while
// its clients are still draining.
func (account) apply(cmd *exec.Cmd) {
	token, err := ordinaryToken()
	if err != nil {
		cmd.Err = fmt.Errorf("give up an administrator's rights: %w; run as an ordinary user, or set DATABASE_URL", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, Token: syscall.Token(token)}
}

func (account) own(string) error                { return nil }
func (account) cacheDir() (string, error)       { return os.UserCacheDir() }
func (account) enter(dir string) (entry, error) { return entry{dir}, nil }

// entry is the account's way into a folder.
type entry struct{ dir string }

func (e entry) path(name string) string { return filepath.Join(e.dir, name) }
func (entry) handTo(*exec.Cmd)          {}
func (entry) close() error              { return nil }
