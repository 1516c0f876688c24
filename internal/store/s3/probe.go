package s3

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/store"
)

var (
	errConditions = errors.New("the server does not honour If-Match and If-None-Match")
	errNoDelete   = errors.New("the credentials may not delete from the journal, which would grow for ever")
)

func (w *workspace) probeKey() string { return w.beside("probe") }

// Probe tries all that the journal needs. Its object stays, and always has the
// same content, which keeps two probes from misleading each other.
func (w *workspace) Probe(ctx context.Context) (*store.Weakness, error) {
	if w.proven.Load() {
		return nil, nil
	}
	err := w.probeConditions(ctx)
	if err == nil {
		err = w.probeJournal(ctx)
	}
	beside := w.url(w.beside("")) + "*"
	switch {
	case errors.Is(err, store.ErrUnsupported):
		return &store.Weakness{
			Cause:  "the credentials may not use the keys beside the state's own",
			Remedy: fmt.Sprintf("Allow s3:GetObject, s3:PutObject and s3:DeleteObject on %s, and s3:ListBucket for that prefix.", beside),
		}, nil
	case errors.Is(err, errConditions), errors.Is(err, errNotImplemented):
		return &store.Weakness{
			Cause:  errConditions.Error(),
			Remedy: "Use a server that does. Until then, note that use_lockfile depends on them too, and dynamodb_table does not.",
		}, nil
	case errors.Is(err, errNoDelete):
		// A journal that was begun in the bucket can be finished only there.
		unfinished, err := store.HoldsWork(ctx, log{w})
		if err != nil {
			return nil, err
		}
		return &store.Weakness{Cause: errNoDelete.Error(), Remedy: fmt.Sprintf("Allow s3:DeleteObject on %s.", beside), Tolerated: unfinished}, nil
	}
	w.proven.Store(err == nil)
	return nil, err
}

// probeConditions wants wrong conditions refused, and right ones accepted.
func (w *workspace) probeConditions(ctx context.Context) error {
	write := func(etag string) error {
		_, err := w.put(ctx, w.probeKey(), []byte("{}\n"), w.stateTags, &etag)
		return err
	}
	err := write("")
	if err == nil { // this one may have made the object
		err = write("")
	}
	if err := wantConflict(err); err != nil {
		return err
	}
	blob, _, err := w.get(ctx, w.probeKey())
	if err != nil {
		return err
	}
	if !blob.Exists || blob.Version == "" {
		return errConditions
	}
	// The right ETag comes first, so that the wrong one is spelled as later ones will be.
	err = write(blob.Version)
	if errors.Is(err, store.ErrConflict) {
		// Under some kinds of encryption, the same content gets a new ETag each time.
		return store.TransientError{Err: fmt.Errorf("another run keeps writing %s", w.url(w.probeKey()))}
	}
	if err != nil {
		return err
	}
	return wantConflict(write(`"00000000000000000000000000000000"`))
}

func wantConflict(err error) error {
	switch {
	case err == nil:
		return errConditions
	case errors.Is(err, store.ErrConflict):
		return nil
	}
	return err
}

// probeJournal lists the journal, and deletes a key in it that is never written.
func (w *workspace) probeJournal(ctx context.Context) error {
	if _, err := w.list(ctx, log{w}.prefix(), ""); err != nil {
		return err
	}
	err := w.remove(ctx, log{w}.prefix()+"probe", "")
	if !errors.Is(err, store.ErrUnsupported) {
		return err
	}
	return errNoDelete
}
