package s3

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"belay/internal/store"
)

// spelling is how a server wants an ETag in If-Match. HTTP has it as it was
// given, in quotes. Ceph RGW and DigitalOcean Spaces give the quotes, and refuse them.
type spelling struct {
	// bare is nil until the server has accepted a condition.
	bare atomic.Pointer[bool]
}

// ifMatch sends a request on condition that an object has an ETag. It fails with
// errNotImplemented if the server refuses a condition that holds, however it is spelled.
func (b *backend) ifMatch(ctx context.Context, key, etag string, known *spelling, send func(ifMatch string) error) error {
	unquoted := strings.Trim(etag, `"`)
	if bare := known.bare.Load(); bare != nil {
		if *bare {
			return send(unquoted)
		}
		return send(etag)
	}
	for _, text := range slices.Compact([]string{etag, unquoted}) {
		err := send(text)
		if err == nil {
			known.bare.Store(new(text != etag))
		}
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		// A true conflict must not be sent again: a server may ignore a condition that it cannot parse.
		if err := b.expect(ctx, key, etag); err != nil {
			return err
		}
	}
	return kindError{fmt.Errorf("the server refuses the ETag that it gave for %s", b.url(key)), errNotImplemented}
}

// expect fails with ErrConflict unless an object has an ETag, or with "" is missing.
func (b *backend) expect(ctx context.Context, key, etag string) error {
	current, err := b.etag(ctx, key)
	if err == nil && current != etag {
		return fmt.Errorf("%s has changed: %w", b.url(key), store.ErrConflict)
	}
	return err
}

// replace is put for a caller that has just checked the ETag itself, and so can
// do without the condition on a server that rejects it.
func (b *backend) replace(ctx context.Context, key string, data []byte, tags, etag string) (string, error) {
	written, err := b.put(ctx, key, data, tags, &etag)
	if etag == "" && errors.Is(err, store.ErrConflict) {
		if err := b.expect(ctx, key, ""); err != nil {
			return "", err
		}
		return b.put(ctx, key, data, tags, nil)
	}
	if errors.Is(err, errNotImplemented) {
		return b.put(ctx, key, data, tags, nil)
	}
	return written, err
}
