// Package localexec is the local-exec provisioner.
package localexec

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/schema"
)

// Schema describes the provisioner's arguments.
var Schema = &schema.Block{Attributes: map[string]*schema.Attribute{
	"command":     {Type: cty.String, Required: true},
	"interpreter": {Type: cty.List(cty.String), Optional: true},
	"working_dir": {Type: cty.String, Optional: true},
	"environment": {Type: cty.Map(cty.String), Optional: true},
	"quiet":       {Type: cty.Bool, Optional: true},
}}

// lingerLimit is how long a background child of the command may hold its output open.
const lingerLimit = time.Second

// FailedError is a command that could not run, or ended badly. Command and
// Output may hold secrets, and Cause does not.
type FailedError struct {
	Command, Output string
	Cause           error
}

func (e *FailedError) Error() string {
	return fmt.Sprintf("Error running command '%s': %v. Output: %s", e.Command, e.Cause, e.Output)
}

// Run runs the command that known, unmarked arguments describe, and passes each
// line of its output to show. The command inherits environ.
func Run(ctx context.Context, arguments cty.Value, environ []string, show func(line string)) error {
	command := text(arguments.GetAttr("command"))
	if command == "" {
		return errors.New("the command must not be empty")
	}
	argv := append(interpreter(arguments.GetAttr("interpreter")), command)
	if arguments.GetAttr("quiet").RawEquals(cty.True) {
		show("local-exec: Executing: Suppressed by quiet=true")
	} else {
		show(fmt.Sprintf("Executing: %q", argv))
	}
	output := &lines{show: show}
	process := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // Running the user's command is the job.
	process.Dir, process.Env = text(arguments.GetAttr("working_dir")), environment(environ, arguments.GetAttr("environment"))
	process.Stdout, process.Stderr, process.WaitDelay = output, output, lingerLimit
	err := process.Run()
	output.flush()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		return &FailedError{Command: command, Output: err.Error(), Cause: errors.New("it did not start")}
	}
	return &FailedError{Command: command, Output: string(output.tail), Cause: err}
}

func text(value cty.Value) string {
	if value.IsNull() {
		return ""
	}
	return value.AsString()
}

func interpreter(given cty.Value) []string {
	var argv []string
	if !given.IsNull() {
		for _, word := range given.AsValueSlice() {
			if !word.IsNull() {
				argv = append(argv, word.AsString())
			}
		}
	}
	switch {
	case len(argv) > 0:
		return argv
	case runtime.GOOS == "windows":
		return []string{"cmd", "/C"}
	}
	return []string{"/bin/sh", "-c"}
}

func environment(inherited []string, given cty.Value) []string {
	// Given nil, the command would inherit this process's.
	environ := append([]string{}, inherited...)
	if !given.IsNull() {
		for name, value := range given.AsValueMap() {
			if !value.IsNull() {
				environ = append(environ, name+"="+value.AsString())
			}
		}
	}
	return environ
}
