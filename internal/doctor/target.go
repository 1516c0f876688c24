package doctor

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// A protocol is how far a probe goes once it is connected.
type protocol string

const (
	connectOnly protocol = ""
	plainHTTP   protocol = "http"
	secureHTTP  protocol = "https"
	libvirtRPC  protocol = "libvirt"
)

// A target is what a probe needs. It holds nothing of a URL but its scheme,
// host and port, since any other part may be a credential.
type target struct {
	network, address string
	protocol         protocol
	// proxy is a URL, or "".
	proxy string
	// anyCertificate says that the system's roots are not what the provider goes by.
	anyCertificate bool
}

func (t target) String() string {
	if t.protocol == plainHTTP || t.protocol == secureHTTP {
		return string(t.protocol) + "://" + t.address
	}
	return t.address
}

// Why an endpoint cannot be probed.
const (
	needsRun        = "it depends on a resource, a module's output, or a variable that is not set"
	unreadURL       = "it is not a URL or a host and port"
	throughSSH      = "it is reached through SSH"
	throughCloudSQL = "it names a Cloud SQL instance, whose address only Google's API gives"
	unknownPort     = "its port is not known"
	otherProxy      = "it is reached through a proxy that doctor cannot use"
)

// target reads an address. It returns neither result for text that names no place, such as a region.
func (c client) target(text string) (_ target, obstacle string) {
	port, scheme := c.arguments["port"], c.arguments["scheme"]
	hasScheme := strings.Contains(text, "://")
	switch {
	case scheme.text() == "gcppostgres", strings.HasPrefix(text, "cloudsql://"):
		return target{}, throughCloudSQL
	case !hasScheme && port.unknown(), scheme.unknown() && c.address.Provider.Type == "postgresql":
		return target{}, needsRun
	case path.IsAbs(text) && c.address.Provider.Type == "postgresql":
		return target{network: "unix", address: path.Join(text, ".s.PGSQL."+cmp.Or(port.text(), c.profile.port))}, ""
	case path.IsAbs(text):
		return target{}, ""
	case net.ParseIP(text) != nil:
		text = "tcp://" + net.JoinHostPort(text, "")
	case !hasScheme:
		text = "tcp://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return target{}, unreadURL
	case strings.Contains(u.Scheme, "ssh"):
		return target{}, throughSSH
	case c.address.Provider.Type == "libvirt" && hasScheme:
		return c.libvirtTarget(u)
	case u.Scheme == "unix":
		return target{network: "unix", address: u.Host + u.Path}, ""
	case u.Hostname() == "" || strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") && u.User == nil && u.Port() != "":
		// In the second case, what looks like a host and port may be a name and the start of a password.
		return target{}, unreadURL
	case u.Scheme == "http" || u.Scheme == "https":
		return c.webTarget(u)
	}
	number := cmp.Or(u.Port(), port.text(), c.profile.port)
	switch {
	case number == "" && !hasScheme && !strings.Contains(u.Host, "."):
		return target{}, ""
	case number == "":
		return target{}, unknownPort
	case c.proxied(u):
		return target{}, otherProxy
	}
	return target{network: "tcp", address: net.JoinHostPort(u.Hostname(), number)}, ""
}

func (c client) webTarget(u *url.URL) (_ target, obstacle string) {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	t := target{network: "tcp", address: net.JoinHostPort(u.Hostname(), port), protocol: protocol(u.Scheme), anyCertificate: c.ownTrust()}
	for _, name := range []string{"proxy_url", "http_proxy", "https_proxy", "no_proxy"} {
		if s := c.arguments[name]; s.unknown() || s.secret() {
			return target{}, otherProxy
		}
	}
	proxy, err := c.proxyFor(u)
	if err != nil {
		return target{}, otherProxy
	}
	if proxy != nil {
		t.proxy = proxy.String()
	}
	return t, ""
}

// proxyFor lets the provider's arguments win over the environment.
func (c client) proxyFor(u *url.URL) (*url.URL, error) {
	if always := c.arguments["proxy_url"].text(); always != "" {
		return url.Parse(always)
	}
	get := func(name string) string { return cmp.Or(c.arguments[name].text(), c.getenv(name)) }
	proxies := httpproxy.Config{HTTPProxy: get("http_proxy"), HTTPSProxy: cmp.Or(get("https_proxy"), c.arguments["http_proxy"].text()), NoProxy: get("no_proxy")}
	return proxies.ProxyFunc()(u)
}

// proxied reports whether an address that may not be HTTP's could be reached through a proxy.
func (c client) proxied(u *url.URL) bool {
	proxies := httpproxy.Config{HTTPSProxy: c.getenv("all_proxy"), NoProxy: c.getenv("no_proxy")}
	if c.profile.port == "" {
		proxies.HTTPSProxy = cmp.Or(proxies.HTTPSProxy, c.getenv("https_proxy"), c.getenv("http_proxy"))
	}
	proxy, err := proxies.ProxyFunc()(&url.URL{Scheme: "https", Host: u.Host})
	return err != nil || proxy != nil || c.arguments["proxy_url"].set() || c.arguments["proxy"].set()
}
