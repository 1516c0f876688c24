package estate

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"belay/internal/testing/simprovider/cloud"
)

// chapter is one plan and its apply.
type chapter struct {
	// files holds those that changed. An empty one was removed.
	files                                  map[string]string
	faults                                 []cloud.Fault
	tampering                              Tampering
	inits, destroy, refused, fails, killed bool
	// idle says that the apply left the cloud as it was, and converged that the plan after it was empty.
	idle, converged bool
	// reverted says that the next chapter undoes this one's edit.
	reverted bool
	// failsInRepeat says that an operation failed inside a repeated module.
	failsInRepeat bool
}

type story []*chapter

// scenario spells the story as a differential scenario. It stops before a kill
// whose edit stays, where tofu loses what Belay keeps, and before a failure in a
// repeated module, where tofu skips what Belay carries out in the other instances.
func (s story) scenario() string {
	if i := slices.IndexFunc(s, func(c *chapter) bool { return c.killed && !c.reverted || c.failsInRepeat }); i >= 0 {
		s = s[:i]
	}
	if len(s) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("slips\ncalls\nown-init\n")
	for i, c := range s {
		var lines []string
		if c.inits {
			lines = append(lines, "run init")
		}
		for _, name := range c.tampering.paths() {
			verb := "meanwhile "
			if slices.Contains(c.tampering.moduleKeys, path.Dir(name)) {
				verb = "meanwhile-belay "
			}
			lines = append(lines, strings.TrimSpace(verb+name+" "+c.tampering.files[name]))
		}
		lines = append(lines, c.around(bang(c.fails || c.refused || c.killed)+map[bool]string{false: "apply", true: "destroy"}[c.destroy])...)
		for _, line := range lines {
			fmt.Fprintf(&text, "%d: %s\n", i+1, line)
		}
	}
	return text.String() + "-- belay.hcl --\n" + settings + s.archive()
}

// script spells the story as a test script.
func (s story) script() string {
	var lines []string
	var archive strings.Builder
	current := map[string]string{}
	lay := func(from string, files map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if files[name] == "" {
				lines = append(lines, "rm "+name)
				continue
			}
			lines = append(lines, "mkdir "+path.Dir(name), fmt.Sprintf("cp %s/%s %[2]s", from, name))
			fmt.Fprintf(&archive, "-- %s/%s --\n%s", from, name, files[name])
		}
	}
	for i, c := range s {
		lay(fmt.Sprint(i+1), c.files)
		maps.Copy(current, c.files)
		lines = append(lines, "exec belay init", fmt.Sprintf("%sexec belay plan -out=saved -destroy=%t", bang(c.refused), c.destroy))
		if c.refused {
			continue
		}
		lay(fmt.Sprint(i+1, "-meanwhile"), c.tampering.files)
		lines = append(lines, c.around(bang(c.fails || c.killed)+"exec belay apply saved")...)
		undo := map[string]string{}
		for name := range c.tampering.files {
			undo[name] = current[name]
		}
		lay(fmt.Sprint(i+1, "-after"), undo)
	}
	lines = append(lines, "exec belay state pull", "objects", "sim calls create update delete", "exec belay plan")
	return strings.Join(lines, "\n") + "\n-- belay.hcl --\n" + settings + archive.String()
}

// around puts a chapter's faults around a command.
func (c *chapter) around(command string) (lines []string) {
	if len(c.faults) == 0 {
		return []string{command}
	}
	for _, f := range c.faults {
		line := fmt.Sprintf("fault %s %s", f.Effect, f.Op)
		if f.Name != "" {
			line += " name=" + f.Name
		}
		if f.Always {
			line += " always"
		}
		if f.Wording != "" {
			line += " wording=" + string(f.Wording)
		}
		if f.Delay > 0 {
			line += " delay=" + f.Delay.String()
		}
		if f.Message != "" {
			line += " message=" + f.Message
		}
		lines = append(lines, line)
	}
	return append(lines, command, "fault clear")
}

func (s story) archive() string {
	var text strings.Builder
	for i, c := range s {
		for _, name := range slices.Sorted(maps.Keys(c.files)) {
			fmt.Fprintf(&text, "-- %d/%s --\n%s", i+1, name, c.files[name])
		}
	}
	return text.String()
}

func bang(fails bool) string {
	if fails {
		return "! "
	}
	return ""
}
