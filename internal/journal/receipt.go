package journal

import "slices"

// Receipt is what a provider's log showed of one changing request of a create.
type Receipt struct {
	// Request is the service's name for it.
	Request string `json:"request"`
	// Chosen are the names in the request that the provider made up.
	Chosen []string `json:"chosen,omitempty"`
	// Answered says that the reply was a success. Issued are the values in it that the request did not contain.
	Answered bool     `json:"answered,omitempty"`
	Issued   []string `json:"issued,omitempty"`
}

// Filed is a receipt on its way to an open intent.
type Filed struct {
	Intent IntentID `json:"intent"`
	Receipt
}

// MostReceipts is how many an intent keeps. The request that makes the object is among a create's first.
const MostReceipts = 8

// With returns a copy of the intent that has more receipts.
func (i *Intent) With(receipts ...Receipt) *Intent {
	more := *i
	more.Receipts = slices.Concat(i.Receipts, receipts)
	more.Receipts = more.Receipts[:min(len(more.Receipts), MostReceipts)]
	return &more
}
