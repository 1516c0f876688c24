package httpstore

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"belay/internal/backoff"
	"belay/internal/journal"
	"belay/internal/store"
)

func (b *backend) Retry() store.Retry { return b.retry }

func (b *backend) Workspaces(context.Context) ([]string, error) { return nil, nil }

func (b *backend) Store(workspace string) (store.Store, error) {
	if workspace != store.DefaultWorkspace {
		return nil, fmt.Errorf("the http backend has only the default workspace, not %q", workspace)
	}
	return &remote{backend: b}, nil
}

// remote is the state, its only cell, and its lock.
type remote struct {
	*backend
	lockID atomic.Pointer[string]
}

func public(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

func (r *remote) Traits() store.Traits {
	address := r.update.url
	return store.Traits{Location: public(address), Identity: public(address) + "?" + address.RawQuery, DataDir: r.dataDir}
}

func (r *remote) Snapshot() store.Cell               { return r }
func (r *remote) Document(store.Document) store.Cell { return absent{} }
func (r *remote) Log() store.Log                     { return nil }
func (r *remote) Close()                             { r.client.CloseIdleConnections() }

func (r *remote) Locks() []store.Locker {
	if r.lock.url == nil {
		return nil
	}
	return []store.Locker{locker{r}}
}

func (r *remote) Probe(context.Context) (*store.Weakness, error) {
	return &store.Weakness{
		Cause:  "the http backend has no room for a journal and no conditional writes",
		Remedy: "Keep " + r.dataDir + " between runs, or use the s3 or pg backend.",
	}, nil
}

type reply struct {
	status int
	body   []byte
}

func digest(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// send makes one request, and fails unless its status is among those expected.
func (r *remote) send(ctx context.Context, to endpoint, body []byte, expected ...int) (reply, error) {
	fail := func(err error, transient bool) error {
		if quoting := new(url.Error); errors.As(err, &quoting) {
			err = quoting.Err
		}
		if err = fmt.Errorf("%s %s: %w", to.method, public(to.url), r.secrets.Scrub(err)); transient {
			err = store.TransientError{Err: err}
		}
		return err
	}
	request, err := http.NewRequestWithContext(ctx, to.method, to.url.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, fail(err, false)
	}
	if request.Header = r.header.Clone(); body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-MD5", digest(body))
	}
	response, err := r.client.Do(request)
	if err != nil {
		return reply{}, fail(err, !errors.Is(err, errRedirect) && !errors.As(err, new(*tls.CertificateVerificationError)))
	}
	defer response.Body.Close()
	if status := response.StatusCode; !slices.Contains(expected, status) {
		err := fail(fmt.Errorf("the server answered %d %s", status, http.StatusText(status)),
			status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented)
		return reply{}, store.PostponedError{Err: err, Wait: backoff.RetryAfter(response.Header)}
	}
	data, err := store.ReadLimited(response.Body, response.ContentLength, "the reply")
	if err != nil {
		return reply{}, fail(err, true)
	}
	return reply{response.StatusCode, data}, nil
}

// version does not depend on the layout, which some servers change.
func version(data []byte) string {
	var header struct {
		Lineage string
		Serial  *uint64
	}
	if json.Unmarshal(data, &header) != nil || header.Serial == nil {
		return journal.Hash(data)
	}
	return fmt.Sprint(header.Lineage, "/", *header.Serial)
}

func (r *remote) Read(ctx context.Context) (store.Blob, error) {
	got, err := r.send(ctx, endpoint{http.MethodGet, r.update.url}, nil, http.StatusOK, http.StatusNoContent, http.StatusNotFound)
	if err != nil || got.status != http.StatusOK {
		return store.Blob{}, err
	}
	return store.Blob{Data: got.body, Exists: len(got.body) > 0, Version: version(got.body)}, nil
}

// Write looks before it writes, which is the nearest to a condition that the protocol allows.
func (r *remote) Write(ctx context.Context, data []byte, expected string) (string, error) {
	current, err := r.Read(ctx)
	if err != nil {
		return "", err
	}
	if current.Version != expected {
		return "", store.ErrConflict
	}
	address := *r.update.url
	if id := r.lockID.Load(); id != nil {
		query := address.Query()
		query.Set("ID", *id)
		address.RawQuery = query.Encode()
	}
	_, err = r.send(ctx, endpoint{r.update.method, &address}, data, http.StatusOK, http.StatusCreated, http.StatusNoContent)
	return version(data), err
}

// Delete is never needed, since the default workspace cannot be deleted.
func (r *remote) Delete(context.Context) error { return store.ErrUnsupported }

type absent struct{}

func (absent) Read(context.Context) (store.Blob, error) { return store.Blob{}, store.ErrUnsupported }
func (absent) Delete(context.Context) error             { return store.ErrUnsupported }
func (absent) Write(context.Context, []byte, string) (string, error) {
	return "", store.ErrUnsupported
}

type locker struct{ *remote }

func (locker) Leases() bool                                       { return false }
func (locker) Holder(context.Context) (*store.Holder, error)      { return nil, store.ErrUnsupported }
func (locker) Swap(context.Context, store.Lock, store.Lock) error { return store.ErrUnsupported }

func (l locker) exchange(ctx context.Context, to endpoint, lock store.Lock) (reply, error) {
	info, err := json.Marshal(lock.LockInfo)
	if err != nil {
		return reply{}, err
	}
	return l.send(ctx, to, info, http.StatusOK, http.StatusConflict, http.StatusLocked)
}

func (l locker) Lock(ctx context.Context, lock store.Lock) error {
	// Set first: a refusal may show that an earlier attempt took the lock.
	l.lockID.Store(&lock.ID)
	got, err := l.exchange(ctx, l.lock, lock)
	if err != nil || got.status == http.StatusOK {
		return err
	}
	held := &store.HeldError{}
	_ = json.Unmarshal(got.body, &held.Holder.LockInfo) // it is held, with or without a description
	return held
}

func (l locker) Unlock(ctx context.Context, lock store.Lock) error {
	if l.unlock.url == nil {
		return nil
	}
	got, err := l.exchange(ctx, l.unlock, lock)
	if err == nil && got.status != http.StatusOK {
		return fmt.Errorf("the server's lock has another ID: %w", store.ErrConflict)
	}
	return err
}
