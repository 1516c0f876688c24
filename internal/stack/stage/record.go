package stage

import (
	"context"

	"belay/internal/diag"
	"belay/internal/render"
	"belay/internal/stack"
	"belay/internal/store"
	"belay/internal/workdir"
)

func (s *Stage) readRecord(ctx context.Context) diag.List {
	data, diags := store.ReadDocument(ctx, s.backend, s.dir.Workspace(), store.StackDocument)
	if diags.HasErrors() {
		return diags
	}
	record, more := stack.DecodeRecord(data)
	if s.job.Task != stack.Survey {
		more = more.Errors() // The survey has warned.
	}
	s.record = record
	return append(diags, more...)
}

// writeRecord writes even after an interrupt.
func (s *Stage) writeRecord(ctx context.Context, session *workdir.Session, record stack.Record) diag.List {
	data, err := record.Encode()
	if err != nil {
		return diag.FromError("Cannot write the stack record", err)
	}
	diags := session.WriteDocument(context.WithoutCancel(ctx), store.StackDocument, data)
	if !diags.HasErrors() {
		s.record = record
	}
	return diags
}

func (s *Stage) enter(ctx context.Context, session *workdir.Session, phase stack.Phase) diag.List {
	record := s.record
	record.Phase = phase
	return s.writeRecord(ctx, session, record)
}

// finish makes the state durable, and only then records that the task is done.
func (s *Stage) finish(ctx context.Context, session *workdir.Session, record stack.Record, operation render.Operation) diag.List {
	if err := session.Sync(context.WithoutCancel(ctx)); err != nil {
		return diag.FromError("Cannot store the stage's state", err)
	}
	diags := s.writeRecord(ctx, session, record)
	if !diags.HasErrors() {
		s.options.Console.Applied(operation, s.report.Counts)
	}
	return diags
}
