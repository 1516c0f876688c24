package doctor

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/config"
	"belay/internal/explain"
	"belay/internal/lang/funcs"
	"belay/internal/store"
	"belay/internal/testing/lab"
)

// load gives options whose default libvirt socket is the test's own.
func load(t *testing.T, files, env map[string]string) Options {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	sources := config.NewSources()
	inputs, _ := config.ReadInputs(dir, nil, nil, sources)
	static := config.Options{Sources: sources, Workspace: "default", Variable: inputs.Value, Functions: funcs.Table(funcs.Options{BaseDir: dir, PureOnly: true})}
	tree, diags := config.Load(dir, static)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return Options{
		Config: tree, Static: static, Env: env, Timeout: time.Minute, LibvirtSocket: filepath.Join(dir, "default-sock"),
		Backend: store.Local(store.LocalOptions{Path: filepath.Join(dir, "terraform.tfstate")}),
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func provider(t *testing.T, name, body string, env map[string]string) Options {
	t.Helper()
	return load(t, map[string]string{"main.tf": fmt.Sprintf("provider %q {\n%s\n}\nresource \"%s_thing\" \"a\" {}\n", name, body, name)}, env)
}

// expect wants one finding that stops a run and has each of the texts, or with no texts none.
func expect(t *testing.T, options Options, texts ...string) string {
	t.Helper()
	findings := Check(t.Context(), options)
	var shown strings.Builder
	for _, f := range findings {
		must(t, explain.WriteText(&shown, []explain.Finding{f.Finding}))
	}
	if len(findings) != min(len(texts), 1) || len(findings) == 1 && !findings[0].Stops {
		t.Fatalf("want %q, got:\n%s", texts, &shown)
	}
	for _, text := range texts {
		if !strings.Contains(shown.String(), text) {
			t.Errorf("no %q in:\n%s", text, &shown)
		}
	}
	return shown.String()
}

// Nothing is contacted here: only the targets are compared.
func TestDiscover(t *testing.T) {
	for name, tc := range map[string]struct {
		file, text string
		env        map[string]string
		want       []string
	}{
		"variables, locals and functions": {text: `variable "h" { default = "PVE.test" }
locals { url = "https://u:p@${lower(var.h)}:8006/api2/json?t=1" }
provider "proxmox" { pm_api_url = local.url }`, want: []string{"https://pve.test:8006"}},
		"known beside unknown": {text: `locals { all = { a = "http://a.test", b = x_y.z.id, c = module.m.id } }
provider "vault" { address = local.all.a }`, want: []string{"http://a.test:80"}},
		"resource hides the environment": {text: `provider "vault" { address = "https://${data.x_y.z.ip}" }`, env: map[string]string{"VAULT_ADDR": "http://a.test"}, want: []string{needsRun}},
		"unset variable":                 {text: "variable \"v\" {}\nprovider \"vault\" { address = var.v }", want: []string{needsRun}},
		"cycle":                          {text: "locals { a = local.a }\nprovider \"vault\" { address = local.a }", want: []string{needsRun}},
		"for_each": {text: "provider \"vault\" {\n alias = \"x\"\n for_each = toset([\"a\", \"b\"])\n address = \"http://${each.key}.test\"\n}",
			want: []string{"http://a.test:80", "http://b.test:80"}},
		"module argument":        {text: "module \"m\" {\n source = \"./m\"\n host = \"db.test\"\n}", env: map[string]string{"PGPORT": "6000"}, want: []string{"db.test:6000"}},
		"no block":               {text: `resource "vault_x" "a" {}`, env: map[string]string{"VAULT_ADDR": "http://a.test", "NOMAD_ADDR": "http://b.test"}, want: []string{"http://a.test:80"}},
		"nothing named":          {text: "provider \"aws\" { region = \"r\" }\nprovider \"ovh\" { endpoint = \"ovh-eu\" }\nprovider \"vault\" { address = null }"},
		"endpoints":              {text: "provider \"aws\" {\n endpoints { s3 = \"http://a.test\" }\n}", env: map[string]string{"AWS_ENDPOINT_URL_S3": "http://b.test", "AWS_ENDPOINT_URL_STS": "http://c.test"}, want: []string{"http://a.test:80", "http://c.test:80"}},
		"dynamic endpoints":      {text: "provider \"aws\" {\n dynamic \"endpoints\" {}\n}", want: []string{needsRun}},
		"helm block":             {text: "provider \"helm\" {\n kubernetes {\n host = \"https://k.test\"\n exec {}\n }\n}", want: []string{"https://k.test:443"}},
		"helm argument":          {text: `provider "helm" { kubernetes = { host = "https://[::1]:6443" } }`, want: []string{"https://[::1]:6443"}},
		"JSON":                   {file: "main.tf.json", text: `{"provider": {"aws": {"endpoints": [{"s3": "http://a.test"}]}}}`, want: []string{"http://a.test:80"}},
		"IPv6 host":              {text: `provider "postgresql" { host = "::1" }`, want: []string{"[::1]:5432"}},
		"SOCKS":                  {text: `provider "postgresql" { host = "db.test" }`, env: map[string]string{"ALL_PROXY": "socks5://p.test"}, want: []string{otherProxy}},
		"Cloud SQL":              {text: "provider \"postgresql\" {\n scheme = \"gcppostgres\"\n host = \"project/region/instance\"\n}", want: []string{throughCloudSQL}},
		"Cloud SQL, with colons": {text: "provider \"postgresql\" {\n scheme = \"gcppostgres\"\n}", env: map[string]string{"PGHOST": "project:region:instance"}, want: []string{throughCloudSQL}},
		"Cloud SQL for MySQL":    {text: `provider "mysql" { endpoint = "cloudsql://project:region:instance" }`, want: []string{throughCloudSQL}},
		"unknown scheme":         {text: "provider \"postgresql\" {\n scheme = x_y.z.id\n host = \"db.test\"\n}", want: []string{needsRun}},
		"RDS":                    {text: "provider \"postgresql\" {\n scheme = \"awspostgres\"\n host = \"db.test\"\n}", want: []string{"db.test:5432"}},
		"slash in password":      {text: `provider "vault" { address = "https://u:12/x@a.test" }`, want: []string{unreadURL}},
		"libvirt over SSH":       {text: `provider "libvirt" { uri = "qemu+ssh://root@h.test/system" }`, want: []string{throughSSH}},
		"libvirt over TCP":       {text: `provider "libvirt" { uri = "qemu+tcp://h.test/system" }`, want: []string{"h.test:16509"}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"main.tf": tc.text, "m/main.tf": "variable \"host\" {}\nprovider \"postgresql\" { host = var.host }"}
			if tc.file != "" {
				files = map[string]string{tc.file: tc.text}
			}
			var got []string
			for _, e := range discover(load(t, files, tc.env)) {
				got = append(got, e.target.String()+e.obstacle)
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

// serve returns a server's host and port, and the requests that it has had.
func serve(t *testing.T, secure bool, status int) (string, func() []string) {
	t.Helper()
	var lock sync.Mutex
	var requests []string
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		requests = append(requests, r.Method+" "+r.RequestURI+r.Header.Get("Authorization"))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), func() []string {
		lock.Lock()
		defer lock.Unlock()
		return slices.Clone(requests)
	}
}

func TestSchemesAndCertificates(t *testing.T) {
	plain, requests := serve(t, false, http.StatusFound)
	secure, _ := serve(t, true, http.StatusUnauthorized)
	at := func(url, more string, env map[string]string) Options {
		return provider(t, "vault", fmt.Sprintf("address = %q\n%s", url, more), env)
	}
	expect(t, at("http://user:hunter@"+plain+"/hook/abc?token=x", "", nil))
	if got := requests(); !slices.Equal(got, []string{"HEAD /"}) {
		t.Errorf("the server got %q", got)
	}
	if shown := expect(t, at("https://hunter@"+plain+"/hunter", "", nil), "wrong-endpoint", "does not speak"); strings.Contains(shown, "hunter") {
		t.Errorf("a credential is shown:\n%s", shown)
	}
	expect(t, at("http://"+secure, "", nil), "wrong-endpoint", "speaks HTTPS")
	expect(t, at("https://"+secure, "skip_tls_verify = false", nil), "wrong-endpoint", "not trusted")
	expect(t, at("https://"+secure, "skip_tls_verify = true", nil))
	expect(t, at("https://"+secure, "", map[string]string{"VAULT_CACERT": "ca.pem"}))
}

func TestSensitiveAddressIsNotShown(t *testing.T) {
	plain, _ := serve(t, false, http.StatusOK)
	options := load(t, map[string]string{"main.tf": `variable "at" { sensitive = true }
provider "vault" { address = "https://${var.at}" }
resource "vault_thing" "a" {}`, "terraform.tfvars": fmt.Sprintf("at = %q", plain)}, nil)
	if shown := expect(t, options, "wrong-endpoint", "(sensitive value)"); strings.Contains(shown, plain) {
		t.Errorf("the address is shown:\n%s", shown)
	}
}

func TestProxy(t *testing.T) {
	for _, scheme := range []string{"http", "https"} {
		proxy, requests := serve(t, false, http.StatusBadGateway)
		env := map[string]string{scheme + "_proxy": "http://user:hunter@" + proxy}
		// A loopback address is never proxied, and this name is never looked up.
		shown := expect(t, provider(t, "vault", `address = "`+scheme+`://vault.invalid"`, env), "endpoint-unreachable", "through the proxy "+proxy)
		if got := requests(); len(got) != 1 || !strings.Contains(got[0], "vault.invalid") || strings.Contains(shown, "hunter") {
			t.Errorf("the proxy got %q, and the finding is:\n%s", got, shown)
		}
		env["NO_PROXY"] = ".invalid"
		if got := discover(provider(t, "vault", `address = "`+scheme+`://vault.invalid"`, env)); got[0].target.proxy != "" {
			t.Errorf("NO_PROXY is ignored: %+v", got)
		}
	}
}

func TestSilentServer(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	for _, p := range []protocol{plainHTTP, secureHTTP, libvirtRPC} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if got := probe(ctx, target{network: "tcp", address: listener.Addr().String(), protocol: p}); got == nil || got.cause != explain.EndpointUnreachable {
			t.Errorf("%s: got %+v", p, got)
		}
		cancel()
	}
}

func TestLibvirtDefaultSocket(t *testing.T) {
	sockets := filepath.Join(lab.StartLibvirtd(t).Dir, "run", "libvirt")
	options := provider(t, "libvirt", `uri = "qemu:///system"`, nil)
	expect(t, options, "endpoint-unreachable", "is missing", "libvirtd.socket")
	must(t, os.WriteFile(options.LibvirtSocket, nil, 0o600))
	expect(t, options, "wrong-endpoint", "not a socket")
	for name, want := range map[string][]string{
		"libvirt-sock":       nil,
		"libvirt-admin-sock": {"wrong-endpoint", "admin socket", "symbolic link to " + sockets, "libvirtd.socket"},
		"gone":               {"endpoint-unreachable", "dangling"},
	} {
		must(t, os.Remove(options.LibvirtSocket))
		must(t, os.Symlink(filepath.Join(sockets, name), options.LibvirtSocket))
		expect(t, options, want...)
	}
}

func TestForbiddenSocket(t *testing.T) {
	// No mode keeps root out, so the error is given.
	got := socketFault(target{address: t.TempDir(), protocol: libvirtRPC}, &net.OpError{Op: "dial", Err: os.ErrPermission})
	if !strings.Contains(got.title, "forbidden") || !strings.Contains(got.fix, "libvirt") {
		t.Errorf("got %+v", got)
	}
}

func TestLockAdvice(t *testing.T) {
	leased := store.Holder{Lock: store.Lock{Lease: store.Lease{Version: store.LeaseVersion, Millis: 30_000}}}
	for _, tc := range []struct {
		holder   store.Holder
		liveness store.Liveness
		stops    bool
		fix      string
	}{
		{leased, store.Alive, true, "Wait"},
		{leased, store.Dead, false, "takes the lock over"},
		{leased, store.Uncertain, true, "within 30s"},
		{store.Holder{Lock: store.Lock{LockInfo: store.LockInfo{ID: "a b"}}}, store.Uncertain, true, "force-unlock 'a b'"},
	} {
		if got := locked(tc.holder, tc.liveness); got.Stops != tc.stops || !strings.Contains(got.Fix, tc.fix) {
			t.Errorf("%s: got %+v", tc.liveness, got)
		}
	}
}
