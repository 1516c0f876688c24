package pg

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func selfSigned(t *testing.T) (parsed *x509.Certificate, certificate, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	parsed, err = x509.ParseCertificate(der)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return parsed, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

// Nothing is contacted here.
func TestInlineCertificates(t *testing.T) {
	trusted, certificate, key := selfSigned(t)
	stranger, _, otherKey := selfSigned(t)
	query := url.Values{"sslinline": {"true"}, "sslmode": {"require"}, "sslrootcert": {certificate}, "sslcert": {certificate}, "sslkey": {key}}
	list := fmt.Sprintf("host=db.test sslmode=verify-ca sslinline=true sslrootcert='%s' sslcert = '%[1]s' sslkey='%s'", certificate, key)
	for _, text := range []string{list, "postgres://db.test/?" + strings.ReplaceAll(query.Encode(), "+", "%20")} {
		config, err := parseConnStr(text, "")
		must(t, err)
		if sent := fmt.Sprint(config.RuntimeParams); strings.Contains(sent, "ssl") || len(config.TLSConfig.Certificates) != 1 {
			t.Errorf("%d certificates, and the server is sent %s", len(config.TLSConfig.Certificates), sent)
		}
		must(t, config.TLSConfig.VerifyConnection(tls.ConnectionState{PeerCertificates: []*x509.Certificate{trusted}}))
		if config.TLSConfig.VerifyConnection(tls.ConnectionState{PeerCertificates: []*x509.Certificate{stranger}}) == nil {
			t.Error("a stranger's certificate is accepted")
		}
	}
	if _, err := parseConnStr(strings.Replace(list, key, otherKey, 1), ""); !errors.Is(err, errInlinePEM) {
		t.Errorf("another's key gives %v", err)
	}
}

func TestFallbackApplicationName(t *testing.T) {
	t.Setenv("PGAPPNAME", "")
	for text, want := range map[string]string{"fallback_application_name=a": "a", "fallback_application_name=a application_name=b": "b"} {
		config, err := parseConnStr("host=db.test "+text, "")
		must(t, err)
		if got := config.RuntimeParams["application_name"]; got != want {
			t.Errorf("%s: the name is %q", text, got)
		}
	}
}
