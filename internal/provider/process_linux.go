package provider

import "syscall"

// listMarked is a shell function that prints the processes of the group $1 whose environment has the setting $2.
// It needs no ps, which most containers lack.
const listMarked = `marked() {
	for stat in $(grep -lE "\) . [0-9]+ $1 " /proc/[0-9]*/stat); do
		process=${stat%/stat}
		if tr '\0' '\n' <"$process/environ" | grep -qxF -e "$2"; then echo "${process#/proc/}"; fi
	done
}`

func processAttributes(onTerminal bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !onTerminal, Pdeathsig: syscall.SIGKILL}
}
