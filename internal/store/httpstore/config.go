// Package httpstore is the http backend: one state at a URL, and perhaps a lock.
package httpstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/net/http/httpguts"

	"belay/internal/store"
	"belay/internal/store/settings"
)

// Schema holds the backend's arguments.
var Schema = settings.Block(
	settings.Group{Type: cty.String, Names: `address update_method lock_address lock_method unlock_address unlock_method
		username client_ca_certificate_pem client_certificate_pem`},
	settings.Group{Type: cty.String, Names: "password client_private_key_pem", Secret: true},
	settings.Group{Type: cty.Map(cty.String), Names: "headers", Secret: true},
	settings.Group{Type: cty.Bool, Names: "skip_cert_verification"},
	settings.Group{Type: cty.Number, Names: "retry_max retry_wait_min retry_wait_max"},
)

// endpoint is a method and where to send it.
type endpoint struct {
	method string
	url    *url.URL
}

type backend struct {
	update, lock, unlock endpoint
	header               http.Header
	client               *http.Client
	retry                store.Retry
	secrets              settings.Secrets
	dataDir              string
}

func variable(name string) string { return "TF_HTTP_" + strings.ToUpper(name) }

// New makes the backend, unless it reports problems to the reader.
func New(_ context.Context, r *settings.Reader) store.Backend {
	seconds := func(name string, otherwise int) time.Duration {
		return time.Duration(r.Count(name, otherwise, variable(name))) * time.Second
	}
	b := &backend{
		update: readEndpoint(r, "address", "update_method", http.MethodPost),
		lock:   readEndpoint(r, "lock_address", "lock_method", "LOCK"),
		unlock: readEndpoint(r, "unlock_address", "unlock_method", "UNLOCK"),
		header: readHeader(r), dataDir: r.DataDir,
		retry: store.Retry{
			Attempts: r.Count("retry_max", 2, variable("retry_max")) + 1, Timeout: store.DefaultRetry.Timeout,
			MinWait: seconds("retry_wait_min", 1), MaxWait: seconds("retry_wait_max", 30), MaxPostponement: 10 * time.Minute,
		},
	}
	if r.String("address", variable("address")) == "" {
		r.Invalid("address", "is required, unless %s is set", variable("address"))
	}
	b.client = &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: readTLS(r), ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		CheckRedirect: b.checkRedirect,
	}
	b.secrets = r.Secrets
	return b
}

func readEndpoint(r *settings.Reader, address, method, usual string) endpoint {
	e := endpoint{cmp.Or(r.String(method, variable(method)), usual), r.URL(address, r.String(address, variable(address)))}
	if !httpguts.ValidHeaderFieldName(e.method) {
		r.Invalid(method, "must be the name of an HTTP method")
	}
	return e
}

func readHeader(r *settings.Reader) http.Header {
	header := http.Header{}
	for name, value := range r.Map("headers") {
		header.Set(name, value)
		_, credential, _ := strings.Cut(value, " ")
		r.Secrets = append(r.Secrets, value, credential)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			r.Invalid("headers", "has a name or a value that HTTP does not allow, at %q", name)
		}
		if strings.EqualFold(name, "Content-Type") || strings.EqualFold(name, "Content-MD5") {
			r.Invalid("headers", "cannot set %s, which the backend sets itself", name)
		}
	}
	password := r.Secret("password", variable("password"))
	if user := r.String("username", variable("username")); user != "" {
		if header.Get("Authorization") != "" {
			r.Invalid("headers", `cannot set Authorization when "username" is given`)
		}
		(&http.Request{Header: header}).SetBasicAuth(user, password)
		r.Secrets = append(r.Secrets, strings.TrimPrefix(header.Get("Authorization"), "Basic "))
	}
	return header
}

func readTLS(r *settings.Reader) *tls.Config {
	const authority, certificate, key = "client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem"
	config := &tls.Config{InsecureSkipVerify: r.Bool("skip_cert_verification"), MinVersion: tls.VersionTLS12}
	if pem := r.String(authority, variable(authority)); pem != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			r.Invalid(authority, "holds no certificate in PEM form")
		}
	}
	if public, private := r.String(certificate, variable(certificate)), r.Secret(key, variable(key)); public+private != "" {
		pair, err := tls.X509KeyPair([]byte(public), []byte(private))
		if err != nil {
			r.Invalid(certificate, "and %q must be a matching pair in PEM form", key)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config
}

var errRedirect = errors.New("the server answered with a redirect that cannot be followed; give the final address")

// checkRedirect refuses to turn a write into a read, which would seem to
// succeed, and keeps the headers from other hosts.
func (b *backend) checkRedirect(next *http.Request, before []*http.Request) error {
	if next.Method != before[0].Method || len(before) >= 10 {
		return errRedirect
	}
	if next.URL.Host != before[0].URL.Host {
		for name := range b.header {
			next.Header.Del(name)
		}
	}
	return nil
}
