package pg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"belay/internal/backoff"
	"belay/internal/journal"
	"belay/internal/store"
)

var errLost = fmt.Errorf("the lock ended with its connection, and another run took it: %w", store.ErrConflict)

var errStatementMode = errors.New("the pooler allows no transactions, as in statement mode, and so would let two runs have the lock; " +
	"connect to the server itself, or to a pooler in session or transaction mode, or else give -lock=false")

// leaseFormat is the application name of a holder's connection, which every role can see.
const leaseFormat = "belay/%d %d %d %s"

// locker is the advisory lock on the row's id.
type locker struct{ *workspace }

func (locker) Leases() bool { return true }

// rowKey returns the key of the row's lock, or the creation key if there is no row.
func (w *workspace) rowKey(ctx context.Context, conn *session) (key int64, err error) {
	err = conn.queryRow(ctx, "SELECT id FROM "+w.states+" WHERE name = $1", w.name).Scan(&key)
	if errors.Is(err, pgx.ErrNoRows) || missingTable(err) {
		return w.creationKey, nil
	}
	return key, err
}

func tryLock(ctx context.Context, conn *session, key int64) (got bool, err error) {
	// The server would grant it again, since to the server it is this session's.
	if slices.Contains(conn.foreign, key) {
		return false, nil
	}
	err = conn.queryRow(ctx, "SELECT pg_try_advisory_lock($1::bigint)", key).Scan(&got)
	return got, err
}

// tryFor asks again and again, for a lock that may be about to end.
func tryFor(ctx context.Context, conn *session, key int64, patience time.Duration) (bool, error) {
	deadline := time.Now().Add(patience)
	for range (backoff.Schedule{First: 20 * time.Millisecond, Longest: 200 * time.Millisecond}).Tries(ctx) {
		if got, err := tryLock(ctx, conn, key); got || err != nil || time.Now().After(deadline) {
			return got, err
		}
	}
	return false, ctx.Err()
}

// take gets the lock, or fails with a HeldError. Every contender passes through
// the creation lock, and keeps it while there is no row.
func (w *workspace) take(ctx context.Context, conn *session, lock store.Lock, patience time.Duration) error {
	if conn.lockless {
		return errStatementMode
	}
	if err := announce(ctx, conn, lock); err != nil {
		return err
	}
	key := w.creationKey
	got, err := tryFor(ctx, conn, key, max(patience, 200*time.Millisecond))
	if got {
		if key, err = w.rowKey(ctx, conn); err == nil && key == w.creationKey {
			return nil
		}
		unlockErr := conn.exec(ctx, "SELECT pg_advisory_unlock($1::bigint)", w.creationKey)
		if err = errors.Join(err, unlockErr); err == nil {
			got, err = tryFor(ctx, conn, key, patience)
		}
	}
	if got || err != nil {
		return err
	}
	holder, err := holderOf(ctx, conn, key)
	if holder == nil && err == nil { // it has just ended
		return w.take(ctx, conn, lock, patience)
	}
	if err != nil {
		return err
	}
	return &store.HeldError{Holder: *holder}
}

// announce shows the lease to others, and has the server end the connection if it goes unrenewed.
func announce(ctx context.Context, conn *session, lock store.Lock) error {
	name := fmt.Sprintf(leaseFormat, lock.Lease.Version, lock.Lease.Millis, lock.Lease.Renewals, lock.ID)
	// Servers before 14 lack the time-out, and have only the keepalives.
	err := conn.exec(ctx, `SELECT set_config(name, value, false)
		FROM (VALUES ('application_name', $1::text), ('idle_session_timeout', $2::text), ('tcp_keepalives_idle', $3::text),
			('idle_in_transaction_session_timeout', $2), ('tcp_keepalives_interval', $3), ('tcp_keepalives_count', '3')) wanted (name, value)
		WHERE current_setting(name, true) IS NOT NULL`,
		name, fmt.Sprint(min(lock.Lease.Millis, 1<<31-1)), fmt.Sprint(min(max(lock.Lease.Millis/4000, 1), 7200)))
	return err
}

// retake locks again on a new connection. The lock is lost if anyone has it, or has written meanwhile.
func (w *workspace) retake(ctx context.Context, conn *session) (lost bool, err error) {
	err = w.take(ctx, conn, *w.held, time.Second)
	if held := new(store.HeldError); errors.As(err, &held) {
		if held.Holder.ID == w.held.ID {
			return false, store.TransientError{Err: errors.New("the server has not yet ended the broken connection that holds the lock")}
		}
		return true, nil
	}
	if err != nil || w.seen == nil {
		return false, err
	}
	row, err := w.readRow(ctx, conn)
	if lost = err == nil && row.Version != *w.seen && (w.writing == "" || journal.Hash(row.Data) != w.writing); lost {
		err = conn.unlockAll(ctx)
	}
	return lost, err
}

func holderOf(ctx context.Context, conn *session, key int64) (*store.Holder, error) {
	holder := &store.Holder{Bound: true}
	var application string
	err := conn.queryRow(ctx, `SELECT coalesce(a.application_name, ''), concat(a.usename, '@', coalesce(host(a.client_addr), 'an unknown host'), ' (server process ', l.pid, ')')
		FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
		WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1 AND (l.classid::bigint << 32 | l.objid::bigint) = $1::bigint
			AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())`, key).Scan(&application, &holder.Who)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	lease := &holder.Lease
	if _, foreign := fmt.Sscanf(application, leaseFormat, &lease.Version, &lease.Millis, &lease.Renewals, &holder.ID); foreign != nil {
		holder.Lease = store.Lease{}
	}
	if slices.Contains(conn.foreign, key) { // the name on that process is this session's own
		holder.Lock = store.Lock{LockInfo: store.LockInfo{Who: "another client of the pooler, on " + holder.Who}}
	}
	return holder, err
}

func (l locker) Holder(ctx context.Context) (holder *store.Holder, err error) {
	err = l.use(ctx, func(conn *session) error {
		key, err := l.rowKey(ctx, conn)
		if err == nil {
			holder, err = holderOf(ctx, conn, key)
		}
		return err
	})
	return holder, err
}

func (l locker) Lock(ctx context.Context, lock store.Lock) error { return l.lock(ctx, lock, 0) }

func (l locker) lock(ctx context.Context, lock store.Lock, patience time.Duration) error {
	return l.use(ctx, func(conn *session) error {
		err := l.take(ctx, conn, lock, patience)
		if err == nil {
			l.held = &lock
		}
		return err
	})
}

// Swap never takes a lock from a connection: it waits a moment for the server to end a dead one.
func (l locker) Swap(ctx context.Context, from, to store.Lock) error {
	if from.ID != to.ID {
		return l.lock(ctx, to, 2*time.Second)
	}
	return l.use(ctx, func(conn *session) error {
		if l.lost || l.held == nil {
			return errLost
		}
		l.held = &to
		return announce(ctx, conn, to)
	})
}

func (l locker) Unlock(ctx context.Context, _ store.Lock) error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.held, l.lost = nil, false
	if !l.conn.usable() || l.conn.lockless {
		return nil
	}
	if l.conn.pooled {
		l.conn.unpin(ctx)
	} else if l.conn.unlockAll(ctx) != nil {
		l.conn.close(ctx) // which unlocks too
	}
	return nil
}
