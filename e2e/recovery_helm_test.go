package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

const twoReleases = `
variable "colour" { default = "red" }
resource "helm_release" "a" {
  for_each         = toset(["one", "two"])
  name             = each.key
  namespace        = "apps"
  create_namespace = true
  chart            = "./chart"
  set              = [{ name = "colour", value = var.colour }]
}
resource "kubernetes_config_map_v1" "dependant" {
  metadata { name = "dependant" }
  data       = { colour = var.colour }
  depends_on = [helm_release.a]
}`

func TestRecoveryOfHelmReleases(t *testing.T) {
	t.Parallel()
	helm := lab.Program(t, "helm")
	cluster := startWatchedCluster(t)
	dir := cluster.checkout(t, twoReleases)
	dir.Env = append(dir.Env, "PATH="+filepath.Dir(helm)+string(os.PathListSeparator)+os.Getenv("PATH"))
	dir.Write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
	dir.Write("chart/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  colour: {{ .Values.colour }}\n")
	cutAt := func(when moment, pattern string) *cut {
		return &cut{when: when, call: regexp.MustCompile("(?s)" + pattern)}
	}
	paste := func(output, pattern string) {
		t.Helper()
		command := regexp.MustCompile(`(?m)^ +(` + pattern + `.*)$`).FindStringSubmatch(output)
		if command == nil {
			t.Fatalf("no command %s in:\n%s", pattern, output)
		}
		dir.Must("sh", "-c", command[1])
	}
	finish := func(colour string) {
		t.Helper()
		dir.Belay("apply", "-auto-approve", "-var=colour="+colour)
		for _, path := range []string{"apps/configmaps/one", "apps/configmaps/two", "default/configmaps/dependant"} {
			requireTexts(t, cluster.get(t, "/api/v1/namespaces/"+path), `"colour":"`+colour+`"`)
		}
		dir.Belay("plan", "-detailed-exitcode", "-var=colour="+colour)
	}

	// Each of the two ways out of a pending install works.
	cluster.killAt(t, dir, []*cut{cutAt(beforeCall, `^POST \S*/configmaps\b.*"one"`), cutAt(afterCall, `^POST \S*/configmaps\b.*"two"`)})
	output := wantExit(t, startApply(t, dir), 1, "The release one is pending-install", "The release two is pending-install")
	paste(output, "helm rollback --namespace apps one")
	paste(output, "helm uninstall --namespace apps two")
	finish("red")

	cluster.killAt(t, dir, []*cut{cutAt(beforeCall, `^PATCH \S*/configmaps/one\b`), cutAt(afterCall, `^PATCH \S*/configmaps/two\b`)}, "-var=colour=blue")
	output = wantExit(t, startApply(t, dir, "-var=colour=blue"), 1, "The release one is pending-upgrade", "The release two is pending-upgrade")
	if strings.Contains(cluster.get(t, "/api/v1/namespaces/default/configmaps/dependant"), "blue") {
		t.Error("the dependant went ahead")
	}
	paste(output, "helm rollback --namespace apps one")
	paste(output, "helm rollback --namespace apps two")
	dir.Write("log", output)
	requireTexts(t, dir.Belay("explain", "log"), "release-pending: ", `Address: helm_release.a["two"]`)
	finish("blue")

	// With no doubt to go by, as after another engine's run, the provider's own refusal gets the command.
	cluster.killAt(t, dir, []*cut{cutAt(beforeCall, `^PATCH \S*/configmaps/one\b`), cutAt(beforeCall, `^PATCH \S*/configmaps/two\b`)}, "-var=colour=green")
	dir.Belay("recover", "-done", `helm_release.a["one"]`)
	dir.Belay("recover", "-done", `helm_release.a["two"]`)
	refused := dir.Run(harness.Belay(t), "apply", "-auto-approve", "-no-color", "-var=colour=green")
	paste(refused.Stderr, "helm rollback --namespace apps one")

	// A rollback can be killed too.
	cluster.arm([]*cut{cutAt(afterCall, `^POST \S*/secrets\b.*pending-rollback`)})
	rollback := dir.Start(helm, "rollback", "--namespace", "apps", "two", "--kube-apiserver", cluster.url)
	whileRunning(t, rollback, "it was recorded", func() bool {
		cuts, _ := cluster.seen()
		return cuts[0].reached
	})
	rollback.Signal(os.Kill)
	rollback.Wait()
	output = wantExit(t, startApply(t, dir, "-var=colour=green"), 1, "The release two is pending-rollback")
	paste(output, "helm rollback --namespace apps two")
	finish("green")
}
