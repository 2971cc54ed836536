package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The supported major versions.
const (
	oldestMajor = 14
	newestMajor = 18
	anyMajor    = 0
)

const (
	binVariable    = "QGEN_POSTGRES_BIN"
	mirrorVariable = "QGEN_POSTGRES_MIRROR"
)

// installation is a folder of PostgreSQL's programs.
type installation struct {
	bin   string
	major int
}

func (i installation) command(ctx context.Context, as account, name string, args ...string) *exec.Cmd {
	program := filepath.Join(i.bin, name)
	if _, err := exec.LookPath(program); err != nil { // the folder may hold links to only some programs
		if server, err := filepath.EvalSymlinks(filepath.Join(i.bin, "postgres")); err == nil {
			program = filepath.Join(filepath.Dir(server), name)
		}
	}
	cmd := exec.CommandContext(ctx, program, args...)
	// The user's PG* settings are meant for another server, and the working
	// folder may be closed to the account.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	cmd.Dir = i.bin
	as.apply(cmd)
	return cmd
}

// finder knows where PostgreSQL may be had.
type finder struct {
	named    string   // if set, the only bin folder to consider
	places   []string // bin folders, best first
	download downloader
}

func systemFinder(log func(string)) finder {
	return finder{
		named:    os.Getenv(binVariable),
		places:   append(filepath.SplitList(os.Getenv("PATH")), usualPlaces()...),
		download: downloader{mirror: os.Getenv(mirrorVariable), log: log},
	}
}

// usualPlaces is where packages put the server's programs off the PATH, newest first.
func usualPlaces() []string {
	patterns := []string{
		"/usr/lib/postgresql/%d/bin",                          // Debian, Ubuntu
		"/usr/pgsql-%d/bin",                                   // Red Hat
		"/usr/libexec/postgresql%d",                           // Alpine
		"/opt/homebrew/opt/postgresql@%d/bin",                 // Homebrew on Apple silicon
		"/usr/local/opt/postgresql@%d/bin",                    // on Intel
		"/home/linuxbrew/.linuxbrew/opt/postgresql@%d/bin",    // on Linux
		"/Applications/Postgres.app/Contents/Versions/%d/bin", // Postgres.app
		`C:\Program Files\PostgreSQL\%d\bin`,                  // Windows installer
	}
	var places []string
	for major := newestMajor; major >= oldestMajor; major-- {
		for _, pattern := range patterns {
			places = append(places, fmt.Sprintf(pattern, major))
		}
	}
	return places
}

// find returns an installation of the given major version that the account can run.
func (f finder) find(ctx context.Context, major int, as account) (installation, error) {
	if f.named != "" {
		found, err := inspect(ctx, f.named, major, as)
		if err != nil {
			return installation{}, fmt.Errorf("%s: %w; set it to a folder that holds initdb and postgres, or unset it", binVariable, err)
		}
		return found, nil
	}

	var reasons strings.Builder
	for _, bin := range f.places {
		if !filepath.IsAbs(bin) {
			continue
		}
		found, err := inspect(ctx, bin, major, as)
		if err == nil {
			return found, nil
		}
		if !errors.Is(err, errNoServer) {
			fmt.Fprintf(&reasons, "\n  %v", err)
		}
	}
	if err := ctx.Err(); err != nil {
		return installation{}, err
	}
	found, err := f.download.get(ctx, major, as)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	apt, brew := "postgresql", newestMajor
	if major != anyMajor {
		apt, brew = fmt.Sprintf("postgresql-%d", major), major
	}
	return installation{}, fmt.Errorf("found no PostgreSQL %s%s\n  download: %w\n"+
		"Install it (`apt install %s` or `brew install postgresql@%d`), set %s to its bin folder, or set DATABASE_URL to a running server",
		wanted(major), &reasons, err, apt, brew, binVariable)
}

func wanted(major int) string {
	if major == anyMajor {
		return fmt.Sprintf("%d to %d", oldestMajor, newestMajor)
	}
	return strconv.Itoa(major)
}

var (
	errNoServer = errors.New("holds no PostgreSQL server")
	versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)
)

func inspect(ctx context.Context, bin string, major int, as account) (installation, error) {
	bin, err := filepath.Abs(bin)
	if err != nil {
		return installation{}, err
	}
	for _, name := range []string{"initdb", "postgres"} {
		if _, err := exec.LookPath(filepath.Join(bin, name)); err != nil {
			return installation{}, fmt.Errorf("%s %w", bin, errNoServer)
		}
	}
	found := installation{bin: bin}
	out, err := found.command(ctx, as, "postgres", "--version").CombinedOutput()
	if err != nil {
		return installation{}, fmt.Errorf("%s cannot be run by %s: %w", bin, as, withOutput(err, out))
	}
	match := versionLine.FindSubmatch(out)
	if match == nil {
		return installation{}, fmt.Errorf("%s reports no version: %q", bin, out)
	}
	found.major, _ = strconv.Atoi(string(match[1])) // an overflow is out of range below
	if found.major < oldestMajor || found.major > newestMajor {
		return installation{}, fmt.Errorf("%s is PostgreSQL %d, not %s", bin, found.major, wanted(anyMajor))
	}
	if major != anyMajor && found.major != major {
		return installation{}, fmt.Errorf("%s is PostgreSQL %d, not %d", bin, found.major, major)
	}
	return found, nil
}

func withOutput(err error, out []byte) error {
	if text := strings.TrimSpace(string(out)); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}
