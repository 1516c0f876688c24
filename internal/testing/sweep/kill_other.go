//go:build !unix

package sweep

import "os/exec"

// killAsGroup only lets the package compile: the lab exists for Linux alone.
func killAsGroup(*exec.Cmd) {}
