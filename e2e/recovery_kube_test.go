package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

// gatedCluster is a cluster behind a gate that signs its callers in, with states in S3.
type gatedCluster struct {
	shared
	*gate
}

// asAdmin adds the lab's token, which clients do not send over plain HTTP.
type asAdmin struct{ http.RoundTripper }

func (a asAdmin) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer lab-token")
	return a.RoundTripper.RoundTrip(r)
}

func startGatedCluster(t *testing.T) gatedCluster {
	server, transport := startKube(t)
	return gatedCluster{startS3(t), startGate(t, server.Endpoint, transport)}
}

// startKube also returns a transport that trusts the cluster, and signs in.
func startKube(t *testing.T) (lab.Server, http.RoundTripper) {
	lab.Provider(t, "hashicorp/kubernetes")
	server := lab.StartKube(t)
	authority, err := os.ReadFile(filepath.Join(server.Dir, "certs", "apiserver.crt"))
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	return server, asAdmin{transport}
}

func (c gatedCluster) checkout(t *testing.T, state, config string) *harness.Dir {
	t.Helper()
	dir := c.recoveryRunner(t, state, config+fmt.Sprintf(`
provider "kubernetes" { host = %[1]q }
provider "helm" { kubernetes = { host = %[1]q } }
`, c.url))
	dir.Write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
	dir.Write("chart/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n")
	return dir
}

func TestRecoveryOnKubernetes(t *testing.T) {
	t.Parallel()
	helm := lab.Program(t, "helm")
	cluster, config := startGatedCluster(t), recoveryConfig(t, "kube")
	cluster.loseRunner(t, cluster.checkout(t, "cut", config), cutsIn(config, beforeCall, afterCall))

	next := cluster.checkout(t, "cut", config)
	held := next.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color")
	// The releases left in pending-install are held, and nothing else is.
	pending := []string{"begun-after", "midway-before", "midway-after", "ending-before"}
	if held.Code != 1 || strings.Count(held.Stderr, "Error: ") != len(pending) {
		t.Fatal(held)
	}
	for _, release := range pending {
		requireTexts(t, held.Stderr, "helm uninstall --namespace default "+release)
		next.Must(helm, "uninstall", "--namespace", "default", release, "--kube-apiserver", cluster.url)
	}
	requireTexts(t, held.Stdout+next.Belay("apply", "-auto-approve", "-no-color"), " 4 added, ", " 0 destroyed.")
	cluster.wantOneOfEach(t)
	next.Belay("plan", "-detailed-exitcode")

	t.Run("name pending deletion", cluster.pendingDeletion)
}

// pendingDeletion relies on the cluster having no controllers, so that a deleted namespace stays.
func (c gatedCluster) pendingDeletion(t *testing.T) {
	requireOK(t, http.MethodDelete, c.url+"/api/v1/namespaces/namespace-after")
	dir := c.checkout(t, "conflict", `
resource "kubernetes_namespace_v1" "again" {
  metadata { name = "namespace-after" }
}`)
	refused := dir.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color")
	if refused.Code != 1 {
		t.Fatal(refused)
	}
	requireTexts(t, refused.Stderr, "Its name is held by an object that is pending deletion")
}
