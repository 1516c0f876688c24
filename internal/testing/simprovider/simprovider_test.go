package simprovider_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/testing/lab"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

const everything = `
terraform {
  required_providers {
    sim = { source = "example.com/belay/sim" }
  }
  provider_meta "sim" { label = "root" }
}
variable "value" { default = "one" }
ephemeral "sim_lease" "l" { name = "l" }
resource "sim_named" "a" {
  name        = "a"
  value       = var.value
  tags        = { k = var.value }
  password_wo = ephemeral.sim_lease.l.token
}
resource "sim_scoped" "b" {
  name   = "b"
  zone   = var.value
  parent = sim_named.a.id
}
resource "sim_identified" "c" { name = provider::sim::join("-", "c", "d") }
resource "sim_anonymous" "e" { name = "e" }
resource "sim_listed" "f" {
  name  = "f"
  value = var.value
}
resource "sim_versioned" "g" { name = "g" }
resource "sim_nested" "h" {
  name     = "h"
  anything = [var.value, 1]
  single   = { key = "k", secret = "s", password_wo = "p" }
  list     = [{ key = var.value }]
  set      = [{ key = var.value }, { key = "k" }]
  map      = { k = { key = var.value } }
  single_block { key = "k" }
  set_block { key = var.value }
  list_block {
    inner { key = var.value }
  }
}
resource "legacy_object" "i" {
  name        = "i"
  value       = var.value
  folded      = "ABC"
  password_wo = "p"
  either { key = "k" }
  set_block { key = var.value }
}
data "sim_object" "a" { id = sim_named.a.id }
output "value" { value = data.sim_object.a.value }
`

func TestOpenTofuAcceptsTheProviders(t *testing.T) {
	program, dir, world := lab.Program(t, "tofu"), t.TempDir(), simprovider.NewCloud(t)
	env := append(lab.Env(t), world.Env(), "TF_CLI_CONFIG_FILE="+simprovider.CLIConfig(t))
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(everything), 0o644); err != nil {
		t.Fatal(err)
	}
	tofu := func(succeeds bool, want string, args ...string) {
		t.Helper()
		cmd := exec.Command(program, append(args, "-no-color")...)
		cmd.Dir, cmd.Env = dir, env
		if output, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(output), want) {
			t.Fatalf("tofu %v: %v, want %q in:\n%s", args, err, want, output)
		}
	}
	tofu(true, "initialized", "init")
	tofu(true, "8 added", "apply", "-auto-approve")
	changes := world.Changes()
	if parent := slices.Index(changes, "end create a"); parent < 0 || parent > slices.Index(changes, "begin create b") {
		t.Errorf("the log is out of order: %v", changes)
	}
	tofu(true, "1 added, 4 changed, 1 destroyed", "apply", "-auto-approve", "-var=value=two")
	tofu(true, "No changes", "plan", "-var=value=two")

	world.Fault(cloud.Fault{Effect: cloud.InvalidPlan, Name: "f"})
	tofu(false, "invalid plan", "plan")
	world.Fault(cloud.Fault{Effect: cloud.Inconsistent, Op: cloud.Update, Name: "f"})
	tofu(false, "inconsistent result", "apply", "-auto-approve")
	tofu(true, "8 destroyed", "destroy", "-auto-approve")
	if left := world.Objects(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestFaultsPickTheirCalls(t *testing.T) {
	for words, want := range map[string]string{
		"error":                       "x...",
		"error create nth=2":          ".x..",
		"error nth=2 times=2":         ".xx.",
		"error nth=3 always":          "..xx",
		"error name=b always":         ".x.x",
		"error name=b nth=2":          "...x",
		"error delete always":         "....",
		"error type=other always":     "....",
		"error region=nowhere always": "....",
	} {
		world := simprovider.NewCloud(t)
		fault, err := cloud.ParseFault(strings.Fields(words)...)
		if err != nil {
			t.Fatal(err)
		}
		world.Fault(fault)
		got := ""
		for _, name := range []string{"a", "b", "a", "b"} {
			_, err := world.Store.Create(t.Context(), "", cloud.Object{Type: "t", Name: name})
			got += map[bool]string{true: ".", false: "x"}[err == nil]
		}
		if got != want || len(world.Objects()) != strings.Count(want, ".") {
			t.Errorf("%s: got %s with %d objects, want %s", words, got, len(world.Objects()), want)
		}
	}
	for _, words := range []string{"", "eror", "error creat", "error nth=x", "error wording=quotas"} {
		if _, err := cloud.ParseFault(strings.Fields(words)...); err == nil {
			t.Errorf("%q was accepted", words)
		}
	}
}

func TestReportedFailures(t *testing.T) {
	for words, want := range map[string]struct {
		says           string
		made, returned bool
	}{
		"timeout":                               {says: "(a) create: timeout while waiting for state", made: true},
		"timeout wording=deadline":              {says: "context deadline exceeded", made: true},
		"timeout-with-object wording=condition": {says: "timed out waiting for the condition", made: true, returned: true},
		"timeout wording=state message=mine":    {says: "mine", made: true},
		"error wording=capacity":                {says: "StatusCode: 500"},
	} {
		world := simprovider.NewCloud(t)
		fault, err := cloud.ParseFault(strings.Fields(words)...)
		if err != nil {
			t.Fatal(err)
		}
		world.Fault(fault)
		_, err = world.Store.Create(t.Context(), "", cloud.Object{Type: "t", Name: "a"})
		if err == nil || !strings.Contains(err.Error(), want.says) || errors.Is(err, cloud.ErrPartial) != want.returned {
			t.Errorf("%s: got %v, want %+v", words, err, want)
		}
		if made := len(world.Objects()) > 0; made != want.made {
			t.Errorf("%s: made is %v", words, made)
		}
	}
}

func TestALateObjectHoldsItsNameUnseen(t *testing.T) {
	world, object := simprovider.NewCloud(t), cloud.Object{Type: "t", ID: "a", Name: "a"}
	world.Fault(cloud.Fault{Effect: cloud.Late, Delay: time.Hour}, cloud.Fault{Effect: cloud.LoseReply})
	if _, err := world.Store.Create(t.Context(), "", object); err == nil || !strings.Contains(err.Error(), "connection reset") {
		t.Errorf("first create: %v", err)
	}
	if listed, err := world.Store.List("t"); err != nil || len(listed) > 0 {
		t.Errorf("listed %v, %v", listed, err)
	}
	if _, err := world.Store.Get("t", "a"); err == nil {
		t.Error("the object shows")
	}
	if _, err := world.Store.Create(t.Context(), "", object); err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("second create: %v", err)
	}
}

func TestParentsComeFirstAndGoLast(t *testing.T) {
	world, child := simprovider.NewCloud(t), cloud.Object{Type: "t", ID: "child", Parent: "parent"}
	if _, err := world.Store.Insert(child); err == nil {
		t.Error("a child was made before its parent")
	}
	world.Put(cloud.Object{Type: "t", ID: "parent"})
	world.Put(child)
	if world.Store.Remove("t", "parent") == nil {
		t.Error("a parent was removed before its child")
	}
	if world.Store.Remove("t", "child") != nil || world.Store.Remove("t", "parent") != nil || len(world.Objects()) > 0 {
		t.Errorf("left behind: %v", world.Objects())
	}
}
