package applier

import (
	"context"
	"sync"

	"belay/internal/journal"
	"belay/internal/provider"
)

// receipts journals those of one create as they come.
type receipts struct {
	journal Journal
	// during lasts as long as the call. After that, its outcome is on its way.
	during  context.Context
	stop    context.CancelFunc
	syncing sync.WaitGroup

	mu     sync.Mutex
	intent *journal.Intent
}

func (c *call) collectReceipts() *receipts {
	r := &receipts{journal: c.applier.journal, intent: c.intent}
	r.during, r.stop = context.WithCancel(context.Background())
	return r
}

func (r *receipts) add(logged provider.Receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.intent.Receipts) == journal.MostReceipts {
		return
	}
	receipt := journal.Receipt(logged)
	r.intent = r.intent.With(receipt)
	r.journal.Append(journal.Record{Receipt: &journal.Filed{Intent: r.intent.ID, Receipt: receipt}})
	// The create may wait for minutes now. If the journal has failed, the next operation finds that out.
	r.syncing.Go(func() { _ = r.journal.Sync(r.during) })
}

// end returns the intent with its receipts.
func (r *receipts) end() *journal.Intent {
	r.stop()
	r.syncing.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.intent
}
