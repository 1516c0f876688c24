package stateedit

import (
	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
)

// RecoverAbsent settles an instance's creates in doubt on the user's word that they
// made nothing. An original that one of them deposed is put back.
func RecoverAbsent(view journal.View, instance addr.Instance) ([]journal.Record, diag.List) {
	creates, diags := view.InDoubt(journal.Create, instance)
	var records []journal.Record
	for _, doubt := range creates {
		records = append(records, journal.MadeNothing(doubt, doubt.PutBack(view.State)...))
	}
	return records, diags
}

// RecoverDone returns the records that close an instance's updates on the user's word that they have finished.
func RecoverDone(view journal.View, instance addr.Instance) ([]journal.Record, diag.List) {
	updates, diags := view.InDoubt(journal.Update, instance)
	var records []journal.Record
	for _, doubt := range updates {
		records = append(records, journal.Waived(doubt))
	}
	return records, diags
}
