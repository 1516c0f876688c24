package provider

import (
	"syscall"

	"belay/internal/provider/terminal"
)

func processAttributes(borrower *terminal.Borrower) *syscall.SysProcAttr {
	attributes := borrower.Attributes()
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}
