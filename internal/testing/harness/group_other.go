//go:build !unix

package harness

import "os/exec"

// The tests that kill an engine run only on Unix.

func leadGroup(*exec.Cmd) {}

func endGroup(*exec.Cmd) {}
