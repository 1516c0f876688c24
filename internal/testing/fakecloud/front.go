package fakecloud

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The providers build hosts' names from these domains, so that every endpoint is under localhost.
const (
	azureDomain  = "azure.localhost"
	googleDomain = "google.localhost"
)

// googleDefaults keeps the provider from asking a metadata service for credentials, as it does even when it has a token.
const googleDefaults = `{
  "type": "authorized_user", "client_id": "made-up", "client_secret": "made-up", "refresh_token": "made-up",
  "token_uri": "https://oauth2.` + googleDomain + `/token", "universe_domain": "` + googleDomain + `"
}`

// front is a proxy that connects the clouds' hosts to the APIs' server. It dials nothing else.
type front struct {
	t         testing.TB
	apis      string
	proxy     *httptest.Server
	key       *ecdsa.PrivateKey
	authority *x509.Certificate
	// files holds the authority's certificate, and credentials.
	files string
}

func startFront(t testing.TB, apis *httptest.Server) *front {
	t.Helper()
	f := &front{t: t, files: t.TempDir()}
	var err error
	f.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	f.authority = &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	f.authority.Subject.CommonName = "fakecloud"
	signed, err := x509.CreateCertificate(rand.Reader, f.authority, f.authority, f.key.Public(), f.key)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(f.files, "authority.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	must(t, os.WriteFile(filepath.Join(f.files, "google.json"), []byte(googleDefaults), 0o600))

	apis.TLS = &tls.Config{GetCertificate: f.certify}
	apis.Config.ErrorLog = log.New(io.Discard, "", 0) // Killed callers break off their handshakes.
	apis.StartTLS()
	f.apis, f.proxy = apis.Listener.Addr().String(), httptest.NewServer(f)
	t.Cleanup(func() {
		f.proxy.Close()
		apis.CloseClientConnections()
		apis.Close()
	})
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *front) certify(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	leaf := &x509.Certificate{SerialNumber: big.NewInt(2), NotAfter: f.authority.NotAfter, DNSNames: []string{hello.ServerName}}
	signed, err := x509.CreateCertificate(rand.Reader, leaf, f.authority, f.key.Public(), f.key)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: f.key}, err
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ours := strings.HasSuffix(r.Host, "."+azureDomain+":443") || strings.HasSuffix(r.Host, "."+googleDomain+":443")
	if r.Method != http.MethodConnect || !ours {
		f.t.Errorf("refused a request that is not for the fake cloud: %s %s%s", r.Method, r.Host, r.URL.Path)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", f.apis)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	// From here on an error means that one side has gone, which ends the other.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// Env configures both providers with made-up credentials. Every request of theirs, even one for
// a metadata service, goes to the cloud's proxy, which fails the test unless it is for the cloud.
func (c *Cloud) Env() []string {
	proxy := c.front.proxy
	return []string{
		"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=", "SSL_CERT_FILE=" + filepath.Join(c.front.files, "authority.pem"),
		// The clients of metadata services use no proxy.
		"GCE_METADATA_HOST=" + proxy.Listener.Addr().String(), "ARM_MSI_ENDPOINT=" + proxy.URL,
		"ARM_USE_MSI=false", "ARM_USE_CLI=false", "ARM_USE_OIDC=false",
		"ARM_METADATA_HOSTNAME=management." + azureDomain, "ARM_SUBSCRIPTION_ID=" + Subscription, "ARM_TENANT_ID=" + tenant,
		"ARM_CLIENT_ID=" + caller, "ARM_CLIENT_SECRET=made-up", "ARM_RESOURCE_PROVIDER_REGISTRATIONS=none", "ARM_PROVIDER_ENHANCED_VALIDATION=false",
		"GOOGLE_OAUTH_ACCESS_TOKEN=made-up", "GOOGLE_PROJECT=" + Project, "GOOGLE_APPLICATION_CREDENTIALS=" + filepath.Join(c.front.files, "google.json"),
	}
}

// AzureProvider is the provider block that goes with Env.
const AzureProvider = `
provider "azurerm" {
  features {}
}
`

// GoogleProvider is the provider block that goes with Env. Without it, the provider would ask for Google's own hosts.
const GoogleProvider = `
provider "google" {
  universe_domain = "` + googleDomain + `"
  poll_interval   = "200ms"
  batching {
    enable_batching = false
  }
}
`
