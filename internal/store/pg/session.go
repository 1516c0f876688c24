package pg

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// session is a connection on which locks and settings last.
//
// A pooler in transaction mode lends a server process for one transaction, and
// then lends it, locks and all, to another client. So behind a pooler the session
// pins its process: it commits each statement and begins anew in one message, and
// the pooler never sees it outside a transaction.
type session struct {
	conn           *pgx.Conn
	pooled, pinned bool
	// lockless says that a pooler allows no transaction, so that nothing can be pinned.
	lockless bool
	// foreign holds the advisory locks that other clients left on the pinned process.
	foreign []int64
}

// sessionSettings overrides those defaults of a database or a role that would
// garble a state, or let the server confirm an intent before it is durable.
const sessionSettings = `SELECT set_config('client_encoding', 'UTF8', false), set_config('bytea_output', 'hex', false),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'local', false) END`

// resetSettings undoes sessionSettings and announce. A pooler keeps track of the encoding itself.
const resetSettings = `SELECT set_config(name, reset_val, false) FROM pg_settings WHERE name IN ('bytea_output', 'synchronous_commit', 'application_name',
	'idle_session_timeout', 'idle_in_transaction_session_timeout', 'tcp_keepalives_idle', 'tcp_keepalives_interval', 'tcp_keepalives_count')`

const (
	// Under this isolation, an open transaction keeps no snapshot between statements.
	begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
	// ownLocks lists the keys of the advisory locks that this server process holds.
	ownLocks = `SELECT classid::bigint << 32 | objid::bigint AS key FROM pg_locks
		WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND pid = pg_backend_pid()`
)

// dial opens a session, which is pinned if it needs to be and can be.
func dial(ctx context.Context, config *pgx.ConnConfig) (*session, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn}
	err = s.start(ctx)
	// A pooler in statement mode hangs up on a transaction. All but the lock works without one.
	if s.pooled && !s.pinned && hasCode(err, "08P01") {
		s.close(ctx)
		if conn, err = pgx.ConnectConfig(ctx, config); err != nil {
			return nil, err
		}
		s = &session{conn: conn, lockless: true}
		err = s.exec(ctx, sessionSettings)
	}
	if err != nil {
		s.close(ctx)
		return nil, err
	}
	return s, nil
}

// start knows a pooler by the process ID that it makes up, having no process to name yet.
func (s *session) start(ctx context.Context) error {
	var process int64
	if err := s.conn.QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&process); err != nil {
		return err
	}
	s.pooled = process != int64(s.conn.PgConn().PID())
	if s.pooled {
		return s.pin(ctx)
	}
	return s.exec(ctx, sessionSettings)
}

// usable is false for a session that is nil.
func (s *session) usable() bool { return s != nil && !s.conn.IsClosed() }

func (s *session) close(ctx context.Context) {
	_ = s.conn.Close(ctx) // the socket is closed in any case
}

// pin keeps the server process until unpin. With no pooler there is nothing to do.
func (s *session) pin(ctx context.Context) error {
	if !s.pooled || s.pinned {
		return nil
	}
	_, err := s.conn.Exec(ctx, begin)
	if err == nil {
		s.pinned = true
		err = s.exec(ctx, sessionSettings)
	}
	if err == nil {
		s.foreign, err = collect(ctx, s, pgx.RowTo[int64], ownLocks)
	}
	if err != nil {
		s.close(ctx)
	}
	return err
}

// unpin gives the server process back as it was found.
func (s *session) unpin(ctx context.Context) {
	if !s.pinned || !s.usable() {
		return
	}
	err := s.unlockAll(ctx)
	if err == nil {
		_, err = s.conn.Exec(ctx, resetSettings+"; COMMIT")
	}
	if err != nil {
		s.close(ctx)
	}
	s.pinned, s.foreign = false, nil
}

// unlockAll frees the locks that this session took.
func (s *session) unlockAll(ctx context.Context) error {
	if len(s.foreign) == 0 {
		return s.exec(ctx, "SELECT pg_advisory_unlock_all()")
	}
	return s.exec(ctx, "SELECT pg_advisory_unlock(key) FROM ("+ownLocks+") own WHERE key <> ALL ($1::bigint[])", s.foreign)
}

// commit ends the statement that gave err, as a server does by itself outside a transaction.
func (s *session) commit(ctx context.Context, err error) error {
	if !s.pinned || !s.usable() {
		return err
	}
	// After a statement that failed, this rolls back.
	if _, commitErr := s.conn.Exec(ctx, "COMMIT; "+begin); commitErr != nil {
		s.close(ctx)
		return commitErr
	}
	return err
}

func (s *session) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.conn.Exec(ctx, statement, args...)
	return s.commit(ctx, err)
}

// queryRow runs a statement whose row must be scanned at once.
func (s *session) queryRow(ctx context.Context, statement string, args ...any) pgx.Row {
	return scanner(func(into ...any) error {
		return s.commit(ctx, s.conn.QueryRow(ctx, statement, args...).Scan(into...))
	})
}

type scanner func(into ...any) error

func (scan scanner) Scan(into ...any) error { return scan(into...) }

func collect[T any](ctx context.Context, s *session, convert pgx.RowToFunc[T], query string, args ...any) ([]T, error) {
	rows, _ := s.conn.Query(ctx, query, args...) // the rows report the error
	values, err := pgx.CollectRows(rows, convert)
	return values, s.commit(ctx, err)
}

func hasCode(err error, code string) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == code
}
