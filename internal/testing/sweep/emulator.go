package sweep

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed emulator/*.py
var scripts embed.FS

// emulator is a moto of the sweep's own.
type emulator struct {
	url    string
	client *http.Client
	stop   func()
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) ok() bool { return r.status < http.StatusMultipleChoices }

func startEmulator(ctx context.Context, labDir, scratch string, env []string) (*emulator, error) {
	if err := os.CopyFS(scratch, scripts); err != nil {
		return nil, err
	}
	server, err := filepath.EvalSymlinks(filepath.Join(labDir, "bin", "moto_server"))
	if err != nil {
		return nil, fmt.Errorf(`the lab has no moto; run: eval "$(lab/setup aws)": %w`, err)
	}
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(server), "python"), filepath.Join(scratch, "emulator", "serve.py"))
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = env, &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop := func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	}
	var port int
	if _, err := fmt.Fscan(stdout, &port); err != nil {
		stop()
		return nil, fmt.Errorf("start moto: %w\n%s", err, &stderr)
	}
	client := &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &emulator{url: fmt.Sprint("http://127.0.0.1:", port), client: client, stop: stop}, nil
}

// copy starts another emulator with the account as it stands. Stop it when done.
func (e *emulator) copy(ctx context.Context) (*emulator, error) {
	port, err := e.require(ctx, call{method: http.MethodPost, uri: "/moto-api/copy"})
	if err != nil {
		return nil, err
	}
	copied := &emulator{url: "http://127.0.0.1:" + string(port), client: e.client}
	copied.stop = func() {
		_, _ = copied.send(context.WithoutCancel(ctx), call{method: http.MethodPost, uri: "/moto-api/exit"})
	}
	return copied, nil
}

// send delivers a call to the emulator, whatever host it names.
func (e *emulator) send(ctx context.Context, c call) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, e.url+c.uri, bytes.NewReader(c.body))
	if err != nil {
		return reply{}, err
	}
	request.Host = c.host
	if c.header != nil {
		request.Header = c.header.Clone()
		request.Header.Del("Expect")
	}
	if c.byStranger {
		request.Header.Set("X-Sweep-Stranger", "true")
	}
	response, err := e.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, body}, err
}

// require sends a call that must succeed.
func (e *emulator) require(ctx context.Context, c call) ([]byte, error) {
	r, err := e.send(ctx, c)
	if err == nil && !r.ok() {
		err = fmt.Errorf("the emulator answered %s with %d: %s", c.name(), r.status, r.body)
	}
	return r.body, err
}

func (e *emulator) reset(ctx context.Context) error {
	_, err := e.require(ctx, call{method: http.MethodPost, uri: "/moto-api/reset"})
	return err
}

func (e *emulator) describe(ctx context.Context) (account, error) {
	body, err := e.require(ctx, call{method: http.MethodGet, uri: "/moto-api/describe"})
	if err != nil {
		return nil, err
	}
	var described account
	err = json.Unmarshal(body, &described)
	return described, err
}
