// Package memstore is a backend in memory, for runs that share one process. It
// promises no more than S3 does.
package memstore

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"belay/internal/journal"
	"belay/internal/store"
)

// ErrKilled is the answer to every request of a client that has been killed.
var ErrKilled = errors.New("the run has been killed")

// Server holds the states of workspaces. Runs reach it through clients.
type Server struct {
	// HideIdle keeps from contenders how long a lock has been idle, so that they
	// must watch its lease run out. Set it before any client connects.
	HideIdle bool

	id string

	mu         sync.Mutex
	workspaces map[string]*content
	writes     int
}

// New returns a server with no states.
func New() *Server { return &Server{id: rand.Text(), workspaces: map[string]*content{}} }

// content is all that the server has of one workspace.
type content struct {
	cells   map[store.Document]store.Blob
	entries map[string][]byte
	// snapshots holds every snapshot that was written.
	snapshots [][]byte

	lock    *store.Lock
	holder  *Client
	renewed time.Time
}

// content is for callers that hold mu.
func (s *Server) content(workspace string) *content {
	if s.workspaces[workspace] == nil {
		s.workspaces[workspace] = &content{cells: map[store.Document]store.Blob{}, entries: map[string][]byte{}}
	}
	return s.workspaces[workspace]
}

// Snapshots returns every snapshot that was written to a workspace, oldest first.
func (s *Server) Snapshots(workspace string) [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.content(workspace).snapshots)
}

// Journal returns the entries of a workspace's journal, in the order of their names.
func (s *Server) Journal(workspace string) []journal.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.content(workspace).journal()
}

// Network decides when and whether a request arrives, by calling it. An error
// takes the place of the reply, whether or not the request has arrived or yet will.
type Network func(request func()) error

// Client is one process's way to a server. It is a store.Backend.
type Client struct {
	server  *Server
	network Network
	// killed is guarded by the server's mu.
	killed bool
}

// Connect returns a client whose requests arrive at once.
func (s *Server) Connect() *Client {
	return s.ConnectThrough(func(request func()) error {
		request()
		return nil
	})
}

// ConnectThrough returns a client whose requests go through a network.
func (s *Server) ConnectThrough(network Network) *Client { return &Client{server: s, network: network} }

// Kill leaves on the server what the death of the client's process would. None
// of its requests takes effect any more, and its leases count as run out, so
// that the next run takes over at once unless the server has HideIdle.
//
// Its sessions must still be closed, to end their goroutines. That fails, and
// writes files at their ErroredPath that a dead process would not have left, so
// give the next run another path.
func (c *Client) Kill() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.killed = true
}

// Retry waits a second between attempts, which only a Network can make fail.
func (c *Client) Retry() store.Retry {
	return store.Retry{Attempts: 3, MinWait: time.Second, MaxWait: time.Second}
}

// Store reaches one workspace.
func (c *Client) Store(name string) (store.Store, error) { return workspace{c, name}, nil }

// Workspaces lists those that have a snapshot or an unfinished journal.
func (c *Client) Workspaces(ctx context.Context) ([]string, error) {
	stored, err := send(c, func() (map[string]bool, error) {
		stored := map[string]bool{}
		for name, content := range c.server.workspaces {
			stored[name] = content.cells[snapshotName].Exists
		}
		return stored, nil
	})
	if err != nil {
		return nil, err
	}
	var names []string
	for name, exists := range stored {
		if !exists {
			if exists, err = store.HoldsWork(ctx, log{workspace{c, name}}); err != nil {
				return nil, err
			}
		}
		if exists {
			names = append(names, name)
		}
	}
	return names, nil
}

// send makes one request, which is atomic.
func send[T any](c *Client, work func() (T, error)) (T, error) {
	var result, none T
	var err error
	lost := c.network(func() {
		c.server.mu.Lock()
		defer c.server.mu.Unlock()
		if c.killed {
			err = ErrKilled
			return
		}
		result, err = work()
	})
	if lost != nil {
		return none, lost
	}
	return result, err
}
