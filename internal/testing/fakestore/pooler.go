package fakestore

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Pooler stands before a PostgreSQL server as PgBouncer does in transaction mode. It
// lends the server connection that was returned last, for one transaction, and
// closes one whose client leaves in the middle of a transaction.
type Pooler struct {
	// URL is a connection string that goes through the pooler.
	URL    string
	server string

	mu            sync.Mutex
	idle          []net.Conn
	from, to      []byte
	statementMode bool
}

// NewPooler starts one that ends with the test, before the server with a connection string.
func NewPooler(t testing.TB, server string) *Pooler {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Pooler{URL: "postgres://postgres@" + listener.Addr().String() + "/postgres?sslmode=disable", server: server}
	ctx := t.Context()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(ctx, client)
		}
	}()
	return p
}

// UseStatementMode makes the pooler hang up on a client that begins a transaction.
func (p *Pooler) UseStatementMode() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.statementMode = true
}

// Misspell changes a word in all that clients send to another of the same length, so that the server does not know it.
func (p *Pooler) Misspell(from, to string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.from, p.to = []byte(from), []byte(to)
}

func (p *Pooler) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	if greet(client) != nil {
		return
	}
	var server net.Conn
	for {
		request, err := readUntil(client, "QSX") // Query, Sync or Terminate
		if err != nil || request[0] == 'X' {
			break
		}
		if server == nil {
			if server, err = p.lend(ctx); err != nil {
				return
			}
		}
		p.mu.Lock()
		request = bytes.ReplaceAll(request, p.from, p.to)
		refused := p.statementMode && bytes.Contains(request, []byte("BEGIN"))
		p.mu.Unlock()
		if refused {
			refusal, _ := (&pgproto3.ErrorResponse{Severity: "FATAL", Code: "08P01", Message: "no transactions"}).Encode(nil) // it is short enough
			reply(client, refusal)
			break
		}
		reply(server, request)
		answer, err := readUntil(server, "Z") // ReadyForQuery, which ends with the state of the transaction
		if err == nil && answer[len(answer)-1] == 'I' {
			p.mu.Lock()
			p.idle, server = append(p.idle, server), nil
			p.mu.Unlock()
		}
		reply(client, answer)
		if err != nil {
			break
		}
	}
	if server != nil {
		_ = server.Close()
	}
}

func greet(client net.Conn) error {
	backend := pgproto3.NewBackend(client, client)
	if _, err := backend.ReceiveStartupMessage(); err != nil {
		return err
	}
	backend.Send(&pgproto3.AuthenticationOk{})
	backend.Send(&pgproto3.BackendKeyData{ProcessID: 1 << 30, SecretKey: []byte("fake")})
	backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	return backend.Flush()
}

func (p *Pooler) lend(ctx context.Context) (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		server := p.idle[last]
		p.idle = p.idle[:last]
		return server, nil
	}
	conn, err := pgconn.Connect(ctx, p.server)
	if err != nil {
		return nil, err
	}
	taken, err := conn.Hijack()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = taken.Conn.Close() })
	return taken.Conn, nil
}

// readUntil reads whole messages, up to one of the given kinds.
func readUntil(from io.Reader, kinds string) ([]byte, error) {
	var messages bytes.Buffer
	for {
		var header [5]byte
		if _, err := io.ReadFull(from, header[:]); err != nil {
			return messages.Bytes(), err
		}
		messages.Write(header[:])
		_, err := io.CopyN(&messages, from, int64(binary.BigEndian.Uint32(header[1:]))-4)
		if err != nil || slices.Contains([]byte(kinds), header[0]) {
			return messages.Bytes(), err
		}
	}
}
