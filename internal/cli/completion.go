package cli

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// lineToComplete returns what has been typed before the cursor, if a shell is
// asking for completions as bash's "complete -C" does.
func lineToComplete() (string, bool) {
	line := []rune(os.Getenv("COMP_LINE"))
	if cursor, err := strconv.Atoi(os.Getenv("COMP_POINT")); err == nil && cursor >= 0 && cursor < len(line) {
		return string(line[:cursor]), true
	}
	return string(line), len(line) > 0
}

// complete prints the words that could end a line. Given none, the shell offers
// files. It shows no errors, which would land in the middle of the line.
func (a *app) complete(ctx context.Context, line string) {
	// The added character makes the last word count even if it is not begun.
	words := strings.Fields(line + ".")
	if len(words) < 2 {
		return
	}
	begun := strings.TrimSuffix(words[len(words)-1], ".")
	for _, word := range a.candidates(ctx, words[1:len(words)-1], strings.HasPrefix(begun, "-")) {
		if strings.HasPrefix(word, begun) {
			fmt.Fprintln(a.stdout, word)
		}
	}
}

func (a *app) candidates(ctx context.Context, before []string, wantFlag bool) []string {
	command := slices.DeleteFunc(slices.Clone(before), func(word string) bool { return word[0] == '-' })
	cmd, operands, diags := findCommand(command)
	switch {
	case diags.HasErrors():
		return nil
	case wantFlag && cmd == &root:
		return []string{"-chdir=", "-help", "-" + installCompletion, "-" + uninstallCompletion, "-version"}
	case wantFlag:
		return flagNames(cmd)
	case len(operands) > 0:
		return nil
	case cmd.name == "workspace select" || cmd.name == "workspace delete":
		return a.workspaceNames(ctx, before)
	}
	return slices.Sorted(maps.Keys(cmd.children()))
}

func flagNames(cmd *command) []string {
	names := []string{"-help"}
	if cmd.setup != nil {
		flags, _ := cmd.declare(&options{})
		flags.VisitAll(func(f *flag.Flag) {
			if f.Usage != "" {
				names = append(names, "-"+f.Name)
			}
		})
	}
	slices.Sort(names)
	return names
}

func (a *app) workspaceNames(ctx context.Context, before []string) []string {
	// Of the global options, only -chdir may take effect on a press of Tab.
	chdir := slices.DeleteFunc(before, func(word string) bool { return !strings.HasPrefix(word, "-chdir=") })
	if _, diags := a.globalOptions(chdir); diags.HasErrors() {
		return nil
	}
	dir, ok := a.open()
	if !ok {
		return nil
	}
	names, _ := dir.Workspaces(ctx)
	return names
}
