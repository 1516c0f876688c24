package terminal

// Borrower has nothing to do on Windows, where every process may use the console.
type Borrower struct{}

// NewBorrower returns nil.
func NewBorrower() *Borrower { return nil }

// Await does nothing.
func (*Borrower) Await() (done func()) { return func() {} }

// Close does nothing.
func (*Borrower) Close() {}
