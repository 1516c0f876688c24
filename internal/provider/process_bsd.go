//go:build unix && !linux

package provider

import (
	"syscall"

	"belay/internal/provider/terminal"
)

func processAttributes(borrower *terminal.Borrower) *syscall.SysProcAttr {
	return borrower.Attributes()
}
