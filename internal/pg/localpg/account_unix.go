//go:build unix

package localpg

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is who runs PostgreSQL, which refuses to run as root. The zero value
// is the current user.
type account struct{ other *syscall.Credential }

// accountFor picks the account for a data folder, which need not exist yet.
func accountFor(data string) account {
	if os.Geteuid() != 0 {
		return account{}
	}
	if info, err := os.Stat(data); err == nil {
		if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 0 {
			return account{&syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}}
		}
	}
	const nobody = 65534
	id := &syscall.Credential{Uid: nobody, Gid: nobody}
	if u, err := user.Lookup("nobody"); err == nil {
		uid, uidErr := strconv.ParseInt(u.Uid, 10, 64) // negative on macOS
		gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
		if uidErr == nil && gidErr == nil {
			id.Uid, id.Gid = uint32(uid), uint32(gid)
		}
	}
	return account{id}
}

func (a account) String() string {
	if a.other == nil {
		return "the current user"
	}
	return fmt.Sprintf("user %d, who stands in for root", a.other.Uid)
}

// apply makes cmd run as the account, in a session of its own: Ctrl-C must not
// stop the server while its clients are still draining.
func (a account) apply(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.other, Setsid: true}
}

func (a account) own(path string) error {
	if a.other == nil {
		return nil
	}
	return os.Lchown(path, int(a.other.Uid), int(a.other.Gid))
}

// cacheDir is a place for downloads that the account can read, which root's home is not.
func (a account) cacheDir() (string, error) {
	switch {
	case a.other == nil:
		return os.UserCacheDir()
	case runtime.GOOS == "darwin":
		return "/Library/Caches", nil
	default:
		return "/var/cache", nil
	}
}

// entry is the account's way into a folder.
type entry struct {
	dir  string
	open *os.File // if set, dir names this file as a child process sees it
}

// enter opens dir to the account. A closed parent, such as /root, stays closed:
// the programs are handed dir as an open file instead.
func (a account) enter(dir string) (entry, error) {
	if a.other == nil {
		return entry{dir: dir}, nil
	}
	info, err := os.Stat(dir)
	if err != nil {
		return entry{}, err
	}
	if err := os.Chmod(dir, info.Mode()|0o011); err != nil {
		return entry{}, err
	}
	probe := exec.Command(shell, "-c", ":")
	probe.Dir = dir
	a.apply(probe)
	if err = probe.Run(); err == nil {
		return entry{dir: dir}, nil
	}
	if runtime.GOOS != "linux" {
		return entry{}, fmt.Errorf("%s cannot be entered by %s: %w; run as an ordinary user, or use another folder", dir, a, err)
	}
	open, err := os.Open(dir)
	return entry{dir: "/proc/self/fd/3", open: open}, err
}

func (e entry) path(name string) string { return filepath.Join(e.dir, name) }

func (e entry) handTo(cmd *exec.Cmd) {
	if e.open != nil {
		cmd.ExtraFiles = []*os.File{e.open}
	}
}

func (e entry) close() error {
	if e.open == nil {
		return nil
	}
	return e.open.Close()
}
