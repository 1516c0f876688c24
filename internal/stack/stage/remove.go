package stage

import (
	"context"

	"belay/internal/diag"
	"belay/internal/plan"
	"belay/internal/render"
	"belay/internal/stack"
	"belay/internal/workdir"
)

func (s *Stage) removing() bool { return s.job.Task == stack.Retire || s.job.Task == stack.Destroy }

// removalPhases returns what a removal records before it starts, and at its end.
func (s *Stage) removalPhases() (during, after stack.Phase) {
	if s.job.Task == stack.Retire {
		return stack.PhaseRetiring, stack.PhaseRetired
	}
	return stack.PhaseDestroying, stack.PhaseDestroyed
}

// remove keeps the outputs until the last object is gone, for whatever is destroyed after a kill.
func (s *Stage) remove(ctx context.Context, run *workdir.Run, p *plan.Plan) diag.List {
	session := run.Session()
	during, _ := s.removalPhases()
	diags := s.enter(ctx, session, during)
	if diags.HasErrors() {
		return diags
	}
	diags.Add(s.carryOut(ctx, run.Through(stack.Removing(session)), p)...)
	if diags.HasErrors() {
		return diags
	}
	if s.job.Task == stack.Destroy && s.report.Counts.Skip > 0 && s.options.Apply.SkipUnreachable {
		// The stages before it go ahead, as was asked. This one keeps its inputs, for a later destroy.
		s.options.Console.Applied(render.Destroy, s.report.Counts)
		return diags
	}
	diags.Add(s.checkSettled(session)...)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, s.release(ctx, session)...)
}

// release ends the removal of a stage whose last object is gone.
func (s *Stage) release(ctx context.Context, session *workdir.Session) diag.List {
	_, after := s.removalPhases()
	stack.Release(session, s.job.Task)
	return s.finish(ctx, session, s.record.Removed(after), render.Destroy)
}

// clear ends a stage that has no objects, which takes no inputs and no providers. Its warnings are as for change.
func (s *Stage) clear(ctx context.Context, warnings diag.List) diag.List {
	if s.record.Phase == "" && len(s.report.Facts.Outputs) == 0 && s.job.Task == stack.Destroy {
		return warnings
	}
	session, diags := s.dir.Lock(ctx)
	diags = append(warnings, diags...)
	if diags.HasErrors() {
		return diags
	}
	diags = s.clearLocked(ctx, session, diags)
	return append(diags, session.Close(ctx, s.failed(diags))...)
}

func (s *Stage) clearLocked(ctx context.Context, session *workdir.Session, diags diag.List) diag.List {
	s.gather(session.View())
	if s.report.Facts.Holds() {
		return append(diags, diag.Errorf(nil, "The stage has changed", "Another run has made objects in it since this one began.").WithFix("Run the command again."))
	}
	// The outputs of a retired stage serve only those that are gone by now.
	if s.job.Task == stack.Destroy && len(s.report.Facts.Outputs) > 0 && s.record.Phase != stack.PhaseRetired {
		if !s.approve(ctx, Proposal{Note: "The stage has no objects. Its outputs will be removed.", Warnings: diags}) {
			return nil
		}
		diags = nil
	}
	diags.Add(s.release(ctx, session)...)
	s.gather(session.View())
	return diags
}
