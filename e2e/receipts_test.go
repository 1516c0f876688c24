//go:build unix

package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/diag"
	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

// wrapAWS has a directory run a shell script as its AWS provider, with no need for init.
func wrapAWS(t testing.TB, dir *harness.Dir, script string) {
	t.Helper()
	place := t.TempDir()
	if err := os.WriteFile(filepath.Join(place, "terraform-provider-aws"), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(place, "cli.tfrc")
	content := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    \"hashicorp/aws\" = %q\n  }\n}\n", place)
	if err := os.WriteFile(config, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	dir.Env = append(dir.Env, "TF_CLI_CONFIG_FILE="+config)
}

// This is not parallel: a fork elsewhere would hold the new script open, and it could not be run.
func TestOnlyRunsThatNeedReceiptsPayForThem(t *testing.T) {
	world := simprovider.NewCloud(t)
	dir := harness.NewDir(t, world.Env())
	dir.Write("main.tf", `resource "sim_named" "a" { name = "a" }`)
	dir.Belay("init")
	wrapAWS(t, dir, `echo "$TF_LOG_SDK_PROTO $TF_LOG_PROVIDER_AWS" >&2; exit 1`)
	want := func(levels string, arguments ...string) {
		t.Helper()
		dir.Write("aws.tf", `resource "aws_vpc" "a" {}`)
		if result := dir.Run(harness.Belay(t), arguments...); !strings.Contains(result.Stderr, levels) {
			t.Errorf("want the levels %s:\n%s", levels, result)
		}
		dir.Write("aws.tf", "")
	}
	want("OFF OFF", "validate")
	want("OFF OFF", "plan")
	want("OFF OFF", "apply", "-refresh-only")
	want("TRACE DEBUG", "apply")

	world.Fault(cloud.Fault{Effect: cloud.KillAfter, Op: cloud.Create})
	dir.Run(harness.Belay(t), "apply", "-auto-approve")
	want("TRACE DEBUG", "plan")
}

func TestAKilledCreateLeavesItsReceiptAndNoneOfTheLog(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	server := lab.StartMoto(t)
	g := startGate(t, server.Endpoint, http.DefaultTransport)
	dir := harness.NewDir(t, slices.Concat(server.Env, g.awsEnv(), []string{"TF_VAR_password=hunter-two", "TF_LOG=info", "TF_LOG_PATH=run.log"})...)
	dir.Write("main.tf", `
variable "password" { ephemeral = true }
resource "aws_ssm_parameter" "a" {
  name             = "a"
  type             = "SecureString"
  value_wo         = var.password
  value_wo_version = 1
}
resource "aws_vpc" "a" {
  cidr_block = "10.0.0.0/16"
  depends_on = [aws_ssm_parameter.a]
}`)
	dir.Belay("init")
	g.mu.Lock()
	g.cuts = []*cut{{when: beforeCall, call: regexp.MustCompile("Action=DescribeVpcs")}}
	g.mu.Unlock()
	written := func() (all string) {
		// A file may go while the run is at work.
		_ = filepath.WalkDir(dir.Path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "providers" {
				return fs.SkipDir
			}
			text, _ := os.ReadFile(path)
			all += string(text)
			return nil
		})
		return all
	}
	run := dir.Start(harness.Belay(t), "apply", "-auto-approve", "-precheck=false")
	harness.Eventually(t, "the receipt", func() bool { return run.Ended() || strings.Contains(written(), `"EC2.CreateVpc"`) })
	run.Signal(os.Kill)
	result := run.Wait()
	all := written() + result.Stdout + result.Stderr
	for _, part := range []string{"hunter-two", "http.request", "http.response", "Received request"} {
		if strings.Contains(all, part) {
			t.Errorf("%q was written", part)
		}
	}
	// With no sighting and no label, only the receipt can prove whose it is.
	requireTexts(t, dir.Belay("apply", "-auto-approve", "-no-color"), "1 imported, 0 added")
}

// BenchmarkReceipts runs two first applies side by side, one with a provider whose log is kept off.
func BenchmarkReceipts(b *testing.B) {
	type side struct {
		server lab.Server
		cpu    time.Duration
	}
	with, without := &side{server: lab.StartMoto(b)}, &side{server: lab.StartMoto(b)}
	prepare := func(s *side, settings string) *exec.Cmd {
		response, err := http.Post(s.server.Endpoint+"/moto-api/reset", "", nil)
		if err != nil {
			b.Fatal(err)
		}
		response.Body.Close()
		dir := harness.NewDir(b, s.server.Env...)
		dir.Write("main.tf", recoveryConfig(b, "cost"))
		wrapAWS(b, dir, settings+" exec "+diag.ShellQuote(lab.Provider(b, "hashicorp/aws")))
		// This fills the cache of schemas.
		dir.Belay("validate")
		apply := exec.CommandContext(b.Context(), harness.Belay(b), "apply", "-auto-approve")
		apply.Dir, apply.Env = dir.Path, dir.Env
		return apply
	}
	for b.Loop() {
		var running sync.WaitGroup
		for s, apply := range map[*side]*exec.Cmd{with: prepare(with, ""), without: prepare(without, "TF_LOG_SDK_PROTO=OFF TF_LOG_PROVIDER_AWS=OFF")} {
			running.Go(func() {
				if output, err := apply.CombinedOutput(); err != nil {
					b.Errorf("%v:\n%s", err, output)
					return
				}
				s.cpu += apply.ProcessState.UserTime() + apply.ProcessState.SystemTime()
			})
		}
		running.Wait()
	}
	b.Logf("with receipts: %s of CPU; without: %s", with.cpu, without.cpu)
	b.ReportMetric(with.cpu.Seconds()/without.cpu.Seconds(), "cpu-ratio")
}
