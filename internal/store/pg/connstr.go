package pg

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The errors complete "The argument conn_str". The library's own quote the string.
var (
	errConnStr   = errors.New("is not a PostgreSQL URL or list of settings, or names a file that cannot be read")
	errInlinePEM = errors.New("has sslinline=true, so its sslrootcert, sslcert and sslkey must be sound certificates and a matching key, in PEM form")
)

var (
	inlineOption = regexp.MustCompile(`(^|[\s?&])sslinline\s*=\s*'?true`)
	pemOption    = regexp.MustCompile(`(^|[\s?&])(sslrootcert|sslcert|sslkey)(\s*=)`)
)

// parseConnStr reads a connection string as OpenTofu's driver, lib/pq, does.
// pgx sends the server every option that it does not know, and the server refuses lib/pq's own.
func parseConnStr(text, sslModeVariable string) (*pgx.ConnConfig, error) {
	if inlineOption.MatchString(text) {
		// Under other names, pgx does not take them for files.
		text = pemOption.ReplaceAllString(text, "${1}inline_${2}${3}")
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		return nil, errConnStr
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	take := func(option string) string {
		defer delete(config.RuntimeParams, option)
		return config.RuntimeParams[option]
	}
	for _, option := range []string{"binary_parameters", "disable_prepared_binary_result", "sslinline"} {
		take(option)
	}
	if name := take("fallback_application_name"); name != "" && config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = name
	}
	if !strings.Contains(text, "sslmode") && sslModeVariable == "" && config.TLSConfig != nil {
		// OpenTofu's default is to require TLS, where this library's is only to prefer it.
		config.Fallbacks = slices.DeleteFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.TLSConfig == nil })
	}
	inline := inlinePEM{roots: take("inline_sslrootcert"), certificate: take("inline_sslcert"), key: take("inline_sslkey")}
	err = inline.addTo(config.TLSConfig)
	for _, fallback := range config.Fallbacks {
		if err == nil {
			err = inline.addTo(fallback.TLSConfig)
		}
	}
	return config, err
}

// inlinePEM is what sslinline puts in the string itself. Any part may be "".
type inlinePEM struct{ roots, certificate, key string }

func (p inlinePEM) addTo(config *tls.Config) error {
	if config == nil {
		return nil
	}
	if p.certificate+p.key != "" {
		pair, err := tls.X509KeyPair([]byte(p.certificate), []byte(p.key))
		if err != nil {
			return errInlinePEM
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if p.roots == "" {
		return nil
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(p.roots)) {
		return errInlinePEM
	}
	config.RootCAs = roots
	if config.InsecureSkipVerify {
		// Short of verify-full, a root that is given is checked, and the host's name is not.
		config.VerifyPeerCertificate = nil
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return nil
}
