// Package worker runs each job of a stack in a process of its own, in the stage's directory,
// so that relative paths mean to providers and provisioners what they mean there.
//
// A [Pool] starts workers, and a [Link] is a worker's end. The two speak JSON over the worker's standard
// input and output, which keeps secrets out of arguments. A worker ends at once when its input is closed.
package worker

import (
	"encoding/json"
	"io"
	"sync"

	"belay/internal/stack"
)

// Job is all that a worker is told.
type Job struct {
	stack.Job
	Stage string
	// SharesData says that other stages have the same data directory.
	SharesData bool
	Look       Look
}

// Look is how the parent's screen wants text.
type Look struct {
	Color bool
	Width int
}

// Output is whole lines for standard output and standard error.
type Output struct{ Out, Err []byte }

// Question asks for approval.
type Question struct{ Text, Explanation string }

// order is a message to a worker. The first has the job.
type order struct {
	Job *Job `json:",omitempty"`
	// Approved answers a question.
	Approved *bool `json:",omitempty"`
	// Stop and Abandon are the first interrupt and the second.
	Stop, Abandon bool
}

// news is a message from a worker. The last has the report.
type news struct {
	Output
	// Question is about the plan in Out.
	Question *Question     `json:",omitempty"`
	Report   *stack.Report `json:",omitempty"`
}

// messages sends values down a pipe, from any goroutine.
type messages struct {
	mu sync.Mutex
	to io.Writer
}

func (m *messages) send(message any) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return json.NewEncoder(m.to).Encode(message)
}
