package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
	"belay/internal/testing/sweep"
)

func startSweep(t *testing.T, engine, config string, hostility sweep.Hostility) *sweep.Sweep {
	t.Helper()
	lab.Provider(t, "hashicorp/aws")
	lab.Program(t, "moto_server")
	s, err := sweep.Start(t.Context(), sweep.Options{
		Dir: filepath.Join(harness.Root(), "sweep", "configs", config), Lab: lab.Require(t), Engine: engine, Timeout: 5 * time.Minute, Hostility: hostility,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func wantVerdict(t *testing.T, s *sweep.Sweep, want sweep.Verdict, call string, moment sweep.Moment) {
	t.Helper()
	cuts := s.Cuts(sweep.Choice{Calls: regexp.MustCompile(call), Moments: []sweep.Moment{moment}})
	if len(cuts) == 0 {
		t.Fatalf("there is no cut of %s", call)
	}
	// The last has a lookalike, if any has.
	got, err := s.Try(t.Context(), cuts[len(cuts)-1])
	if err != nil || got.Verdict != want {
		t.Errorf("%s, %s: got %s %q (%v), want %s\n%s", call, moment, got.Verdict, got.Evidence, err, want, got.Output)
	}
}

func TestSweep(t *testing.T) {
	t.Parallel()
	s := startSweep(t, harness.Belay(t), "named", sweep.Hostility{Crowd: 12, Lookalikes: true})
	wantVerdict(t, s, sweep.Finished, "^s3:PUT /sweep$", sweep.Lost)
	wantVerdict(t, s, sweep.Finished, "^logs:CreateLogGroup$", sweep.After)
}

// An engine that has lost its records makes the network again, and the sweep must say so.
func TestSweepCatchesAForgetfulEngine(t *testing.T) {
	t.Parallel()
	engine := filepath.Join(t.TempDir(), "forgetful")
	script := fmt.Sprintf("#!/bin/sh\nrm -rf terraform.tfstate*\nexec '%s' \"$@\"\n", harness.Belay(t))
	if err := os.WriteFile(engine, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	wantVerdict(t, startSweep(t, engine, "egress", sweep.Hostility{}), sweep.Duplicated, "^ec2:CreateVpc$", sweep.Lost)
}
