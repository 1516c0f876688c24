package fetch

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	getter "github.com/hashicorp/go-getter/v2"

	"belay/internal/diag"
)

// gitGetter clones a repository. go-getter's own cannot combine ref with depth,
// and lets a ref pass for an option.
type gitGetter struct {
	kinds
	strays *strayLinks
}

func (gitGetter) GetFile(context.Context, *getter.Request) error {
	return errors.New("a Git source names a repository, and not an archive in one")
}

func (g gitGetter) Get(ctx context.Context, request *getter.Request) error {
	address, err := url.Parse(strings.TrimPrefix(request.URL().String(), "git::"))
	if err != nil {
		return errMalformed
	}
	if err := checkHelper(address); err != nil {
		return err
	}
	query := address.Query()
	ref, depth, key := query.Get("ref"), query.Get("depth"), query.Get("sshkey")
	for _, name := range []string{"ref", "depth", "sshkey"} {
		query.Del(name)
	}
	address.RawQuery = query.Encode()
	commands, err := gitCommands(address.String(), ref, depth, request.Dst)
	if err != nil {
		return err
	}
	// In a hook these name the user's own repository, which a checkout would change.
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	if key != "" {
		path, err := writeKey(key)
		defer os.Remove(path)
		if err != nil {
			return err
		}
		env = append(env, "GIT_SSH_COMMAND="+cmp.Or(os.Getenv("GIT_SSH_COMMAND"), "ssh")+" -i "+diag.ShellQuote(filepath.ToSlash(path)))
	}
	for _, args := range commands {
		git := exec.CommandContext(ctx, "git", args...)
		git.Env, git.WaitDelay = env, time.Second
		if output, err := git.CombinedOutput(); err != nil {
			// The address may have come from a server, so that the caller does not know its secrets.
			return scrub(fmt.Errorf("git failed: %s", cmp.Or(strings.TrimSpace(string(output)), err.Error())), request.Src)
		}
	}
	// Git keeps the address, for the clone and for each submodule.
	if Redact(address.String()) != address.String() {
		if err := os.Chmod(filepath.Join(request.Dst, ".git"), 0o700); err != nil {
			return err
		}
	}
	return g.strays.leaveOut(request.Dst)
}

// namesHelper reports whether an address has Git's form HELPER::ADDRESS, which the program git-remote-HELPER fetches.
func namesHelper(address *url.URL) bool { return strings.HasPrefix(address.Opaque, ":") }

// checkHelper refuses the helper whose address is a command line, whatever Git's settings allow.
func checkHelper(address *url.URL) error {
	if address.Scheme == "ext" {
		return errors.New("an ext:: address runs a command, which a module's source may not do")
	}
	return nil
}

func gitCommands(address, ref, depth, dir string) ([][]string, error) {
	var shallow []string
	if n, err := strconv.Atoi(cmp.Or(depth, "0")); err != nil || n < 0 {
		return nil, fmt.Errorf("depth must be a number of commits, and not %q", depth)
	} else if n > 0 {
		shallow = []string{"--depth", depth}
	}
	if strings.HasPrefix(ref, "-") {
		return nil, fmt.Errorf("%q is not a branch, a tag or a commit", ref)
	}
	commands := [][]string{slices.Concat([]string{"clone", "--quiet"}, shallow, []string{"--", address, dir})}
	switch {
	case ref == "":
	case shallow == nil:
		commands = append(commands, []string{"-C", dir, "checkout", "--quiet", ref, "--"})
	default:
		commands = [][]string{
			{"init", "--quiet", "--", dir},
			{"-C", dir, "remote", "add", "--", "origin", address},
			{"-C", dir, "fetch", "--quiet", "--depth", depth, "--", "origin", ref},
			{"-C", dir, "checkout", "--quiet", "FETCH_HEAD", "--"},
		}
	}
	return append(commands, append([]string{"-C", dir, "submodule", "--quiet", "update", "--init", "--recursive"}, shallow...)), nil
}

// writeKey saves a private key where only this user can read it.
func writeKey(encoded string) (string, error) {
	// A query reads a plus sign as a space.
	key, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "+"))
	if err != nil {
		return "", errors.New("sshkey must be a private key in base64")
	}
	file, err := os.CreateTemp("", "belay-key-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(key)
	return file.Name(), errors.Join(err, file.Close())
}
