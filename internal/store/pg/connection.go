package pg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"belay/internal/store"
)

// workspace is one row of the table, reached through one connection. The lock
// ends with that connection, so all writes go through it too.
type workspace struct {
	*backend
	name string

	// turn guards the rest.
	turn chan struct{}
	conn *session
	// held is the lock, if it was taken. When its connection broke and it could not be taken again, it is lost.
	held *store.Lock
	lost bool
	// seen is the version of the row when it was last read or written, and writing what may have replaced it.
	seen    *string
	writing string
	// prepared says that the tables are there.
	prepared bool
}

var errNoTable = fmt.Errorf("the table does not exist: %w", store.ErrUnsupported)

// use gives the connection to one caller at a time.
func (w *workspace) use(ctx context.Context, work func(*session) error) error {
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !w.conn.usable() {
		if err := w.connect(ctx); err != nil {
			return w.explain(err)
		}
	}
	if err := w.conn.pin(ctx); err != nil {
		return w.explain(err)
	}
	err := w.explain(work(w.conn))
	if w.held == nil {
		w.conn.unpin(ctx)
	}
	return err
}

// connect takes the lock again if an earlier connection had it.
func (w *workspace) connect(ctx context.Context) error {
	conn, err := dial(ctx, w.config)
	if err != nil {
		return err
	}
	if w.held != nil && !w.lost {
		w.lost, err = w.retake(ctx, conn)
	}
	if err != nil {
		conn.close(ctx)
		return err
	}
	w.conn = conn
	return nil
}

func (w *workspace) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	if w.conn != nil {
		w.conn.unpin(ctx)
		w.conn.close(ctx)
	}
}

// explain sorts an error by what to do about it, and hides secrets.
func (w *workspace) explain(err error) error {
	if err == nil || errors.Is(err, store.ErrConflict) || errors.As(err, new(*store.HeldError)) || errors.As(err, new(store.TransientError)) {
		return err
	}
	plain := w.secrets.Scrub(err)
	server := new(pgconn.PgError)
	if !errors.As(err, &server) {
		broken := errors.As(err, new(net.Error)) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		if broken || !errors.As(err, new(*pgconn.ConnectError)) && !w.conn.usable() {
			return store.TransientError{Err: plain}
		}
		return plain
	}
	switch code := server.Code; {
	case code == "42P01", code == "3F000":
		return fmt.Errorf("%w: %w", plain, errNoTable)
	case code == "42501":
		return fmt.Errorf("%w: %w", plain, store.ErrUnsupported)
	// Broken connections, aborted transactions and shutdowns; too many clients; a pinned session that idled out; and races to create a table.
	case strings.HasPrefix(code, "08"), strings.HasPrefix(code, "40"), strings.HasPrefix(code, "57"),
		slices.Contains([]string{"53300", "25P03", "23505", "42P06", "42P07", "42710"}, code):
		return store.TransientError{Err: plain}
	}
	return plain
}

func missingTable(err error) bool { return hasCode(err, "42P01") }

// unknownColumn allows for YugabyteDB, which calls a system column an unsupported feature.
func unknownColumn(err error) bool { return hasCode(err, "42703") || hasCode(err, "0A000") }

// checkXmin names a server that speaks PostgreSQL's protocol, but has no versions of rows.
func (w *workspace) checkXmin(ctx context.Context, conn *session) error {
	err := conn.exec(ctx, "SELECT xmin FROM "+w.states+" LIMIT 0")
	if missingTable(err) {
		return nil
	}
	if !unknownColumn(err) {
		return err
	}
	var server string
	if err := conn.queryRow(ctx, "SELECT version()").Scan(&server); err != nil {
		return err
	}
	return fmt.Errorf("%s on the server %q lacks the system column xmin, by which Belay keeps two writers apart; "+
		"use OpenTofu to move the state to a table in PostgreSQL itself, or to another backend", w.states, server)
}

// prepare creates what OpenTofu would. It looks first, since even "if not
// exists" needs the right to create.
func (w *workspace) prepare(ctx context.Context, conn *session) error {
	if w.prepared {
		return nil
	}
	var hasSchema, hasTable bool
	err := conn.queryRow(ctx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), to_regclass($2) IS NOT NULL", w.schemaName, w.states).Scan(&hasSchema, &hasTable)
	var statements []string
	if !hasSchema && !w.skipSchema {
		statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+pgx.Identifier{w.schemaName}.Sanitize())
	}
	if !hasTable && !w.skipTable {
		statements = append(statements, "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
			"CREATE TABLE IF NOT EXISTS "+w.states+" (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text)")
		if !w.skipIndex {
			statements = append(statements, "CREATE UNIQUE INDEX IF NOT EXISTS "+w.index+" ON "+w.states+" (name)")
		}
	}
	for _, statement := range statements {
		if err == nil {
			err = conn.exec(ctx, statement)
		}
	}
	w.prepared = err == nil
	return err
}

func (w *workspace) extrasTable() string {
	return "CREATE TABLE IF NOT EXISTS " + w.extras + ` (workspace text, kind text, name text COLLATE "C", data bytea NOT NULL, PRIMARY KEY (workspace, kind, name))`
}

func (w *workspace) Probe(ctx context.Context) (*store.Weakness, error) {
	err := w.use(ctx, func(conn *session) error {
		if err := w.prepare(ctx, conn); err != nil {
			return err
		}
		return w.checkXmin(ctx, conn)
	})
	if err != nil {
		return nil, err
	}
	var allowed bool
	err = w.use(ctx, func(conn *session) error {
		if err := w.prepareExtras(ctx, conn); err != nil {
			return err
		}
		return conn.queryRow(ctx, "SELECT bool_and(has_table_privilege($1, p)) FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) p", w.extras).Scan(&allowed)
	})
	if allowed || err != nil && !errors.Is(err, store.ErrUnsupported) {
		return nil, err
	}
	return &store.Weakness{
		Cause:  "the table " + w.extras + " is missing, or this role may not use it",
		Remedy: "Have its owner run this, and grant SELECT, INSERT, UPDATE and DELETE on the table:\n" + w.extrasTable(),
	}, nil
}

func (w *workspace) prepareExtras(ctx context.Context, conn *session) error {
	if err := w.prepare(ctx, conn); err != nil {
		return err
	}
	var exists bool
	err := conn.queryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", w.extras).Scan(&exists)
	if err == nil && !exists && !w.skipTable {
		err = conn.exec(ctx, w.extrasTable())
	}
	return err
}
