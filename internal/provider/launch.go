package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/tfproto"
)

// socketDirVariable tells a plugin where to listen. Its value is different for each process.
const socketDirVariable = "PLUGIN_UNIX_SOCKET_DIR"

// launcher starts one provider's executable and connects to it.
type launcher struct {
	address    addr.Provider
	executable Executable
	options    *CatalogOptions
	log        *logSink
	// onTerminal lets the provider's children ask questions.
	onTerminal bool
}

// handshake is the line with which a plugin says where it listens.
type handshake struct {
	protocol         int
	network, address string
	certificate      string
}

// connect uses no TLS when the provider listens in a directory that only this
// user can enter. One that listens elsewhere, as on Windows or with an old SDK,
// is started again with mutual TLS, and needsTLS remembers that.
func (l launcher) connect(ctx context.Context, needsTLS *bool) (*connection, diag.List) {
	var key *clientKey
	if *needsTLS || runtime.GOOS == "windows" {
		var err error
		if key, err = newClientKey(); err != nil {
			return nil, l.cannotRun(err)
		}
	}
	p, err := l.start(key)
	if err != nil {
		return nil, l.cannotRun(err)
	}
	offer, diags := l.awaitHandshake(ctx, p)
	if diags.HasErrors() {
		p.kill()
		return nil, diags
	}
	private := offer.network == "unix" && filepath.Dir(offer.address) == p.socketDir
	if key == nil && (!private || offer.certificate != "") {
		p.kill()
		if offer.network == "unix" {
			removeSocket(offer.address)
		}
		*needsTLS = true
		return l.connect(ctx, needsTLS)
	}
	conn, err := dial(l.address, offer, key)
	if err != nil {
		p.kill()
		return nil, l.failure("Cannot connect to provider", "started, but connecting to it failed: %s.", err).List()
	}
	conn.version, conn.process = l.executable.Version, p
	go conn.drainStdio(p.output)
	return conn, nil
}

// removeSocket clears away what a killed plugin leaves.
func removeSocket(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path)
	}
}

func (l launcher) start(key *clientKey) (*process, error) {
	dir, err := makeSocketDir()
	if err != nil {
		return nil, err
	}
	env := append(l.environment(), socketDirVariable+"="+dir, "PLUGIN_CLIENT_CERT="+key.certificatePEM())
	requests, env := l.requestLog(env)
	return startProcess(l.executable.Path, env, dir, l.onTerminal, l.log.named(l.address), requests)
}

func makeSocketDir() (string, error) {
	// A socket's whole path must fit in about a hundred bytes.
	const longestParent = 60
	parent := os.TempDir()
	if runtime.GOOS != "windows" && (len(parent) > longestParent || !filepath.IsAbs(parent)) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "belay")
	if err != nil {
		// Not wrapped: this is not about the executable.
		return "", errors.New("no directory for its socket: " + err.Error())
	}
	return filepath.Clean(dir), nil
}

// environment relies on the last of two settings of one name winning.
func (l launcher) environment() []string {
	inherited := l.options.Env
	if inherited == nil {
		inherited = os.Environ()
	}
	// A higher GOGC would be a little faster, but the plugin framework keeps part of
	// every call, so the provider would then need more memory than under OpenTofu.
	var defaults []string
	level := "OFF"
	if l.log != nil {
		level = cmp.Or(l.options.LogLevel, "TRACE")
	}
	for _, name := range []string{"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "PROVIDER_" + strings.ToUpper(strings.ReplaceAll(l.address.Type, "-", "_"))} {
		defaults = append(defaults, "TF_LOG_"+name+"="+level)
	}
	return slices.Concat(defaults, inherited, []string{
		"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		"PLUGIN_PROTOCOL_VERSIONS=5,6",
		"PLUGIN_MIN_PORT=10000",
		"PLUGIN_MAX_PORT=25000",
	})
}

func (l launcher) awaitHandshake(ctx context.Context, p *process) (handshake, diag.List) {
	limit := cmp.Or(l.options.StartTimeout, time.Minute)
	timer := time.NewTimer(limit)
	defer timer.Stop()
	stopped := l.failure("Provider not started", "was still starting when the run was stopped.").List()
	var line string
	select {
	case line = <-p.greeting:
	case <-p.exited:
		if p.interrupted() {
			return handshake{}, stopped
		}
		if len(p.greeting) == 0 {
			return handshake{}, l.failure("Provider exited while starting", "%s before it was ready.%s", p.loss().fate(), p.stderr.excerpt()).List()
		}
		line = <-p.greeting
	case <-timer.C:
		return handshake{}, l.failure("Provider did not start in time", "is running, but did not complete its handshake within %s.%s", limit, p.stderr.excerpt()).
			WithFix("Check that the file is a provider, and that the machine is not short of memory or scanning it for viruses.").List()
	case <-ctx.Done():
		return handshake{}, stopped
	}
	offer, err := parseHandshake(line)
	if err != nil {
		return handshake{}, l.failure("Incompatible provider", "%s.", err).
			WithFix("Use a release of the provider that speaks plugin protocol 5 or 6.").List()
	}
	return offer, nil
}

func parseHandshake(line string) (handshake, error) {
	fields := strings.Split(strings.TrimSpace(line), "|")
	if len(fields) < 4 || fields[0] != "1" {
		return handshake{}, fmt.Errorf("printed %.200q in place of a plugin's handshake", line)
	}
	fields = append(fields, "", "")
	protocol, _ := strconv.Atoi(fields[1])
	switch {
	case tfproto.MethodsOf(protocol) == nil || fields[4] != "grpc":
		return handshake{}, fmt.Errorf("speaks plugin protocol %.20s over %.20s", fields[1], cmp.Or(fields[4], "netrpc"))
	case !knownNetwork(fields[2]):
		return handshake{}, fmt.Errorf("listens on the unknown kind of network %.20q", fields[2])
	}
	return handshake{protocol, fields[2], fields[3], fields[5]}, nil
}

func (l launcher) cannotRun(err error) diag.List {
	const reinstall = "Remove the file, then install the provider again:\nbelay init"
	here := runtime.GOOS + "_" + runtime.GOARCH
	built := platformOf(l.executable.Path)
	_, statErr := os.Stat(l.executable.Path)
	switch {
	case built != "" && built != here:
		return l.failure("Provider is for another platform", "is built for %s, and this machine is %s.", built, here).WithFix(reinstall).List()
	case errors.Is(err, fs.ErrPermission):
		return l.failure("Provider cannot be run", "may not be executed.").
			WithFix("Check that its file system allows programs to run, and that the file does:\nchmod +x %s", diag.ShellQuote(l.executable.Path)).List()
	case errors.Is(err, fs.ErrNotExist) && statErr == nil:
		return l.failure("Provider cannot be run", "needs an interpreter or a C library that this machine lacks.").List()
	default:
		return l.failure("Provider cannot be run", "did not start: %s.", err).WithFix(reinstall).List()
	}
}

func (l launcher) failure(summary, predicate string, args ...any) diag.Diagnostic {
	return diag.Errorf(nil, summary, "Provider %s (%s) %s", l.address.Short(), l.executable.Path, fmt.Sprintf(predicate, args...))
}
