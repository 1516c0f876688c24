//go:build unix && !linux

package provider

import "syscall"

// listMarked is a shell function that prints the processes of the group $1 whose environment has the setting $2.
const listMarked = `marked() {
	ps axeww -o pid= -o pgid= -o command= | grep -E "^ *[0-9]+ +$1 " | while read -r pid rest; do
		case "$rest " in *" $2 "*) echo "$pid" ;; esac
	done
}`

func processAttributes(onTerminal bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !onTerminal}
}
