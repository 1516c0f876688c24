package render

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/plan"
	"belay/internal/provider/redact"
	"belay/internal/render/diff"
	"belay/internal/render/term"
	"belay/internal/schema"
)

// Plan shows drift, changes, the summary line and changes to outputs.
func (h *Human) Plan(p *plan.Plan, schemas schema.Set) {
	h.tracker.Stop()
	page := h.newPage()
	defer page.finish()
	defer page.skipped(p.Skipped)

	changes := slices.DeleteFunc(slices.Clone(p.Changes), func(c *plan.Change) bool { return !Notable(c) })
	outputsChange := slices.ContainsFunc(p.Outputs, func(c *plan.OutputChange) bool { return c.Action != plan.NoOp })
	drifted := page.drift(p, schemas)
	if len(changes) == 0 && !outputsChange {
		page.noChanges(p, drifted)
		return
	}
	if drifted {
		page.rule()
	}
	if len(changes) > 0 {
		page.changes(p, changes, schemas)
	}
	if outputsChange {
		page.outputChanges(p.Outputs)
	}
	if len(changes) == 0 && !p.Errored {
		page.paragraph("Applying this plan saves these output values in the state, and touches no infrastructure.")
	}
}

// Notable reports whether a change is worth telling of. The delete of a data
// source's record is not.
func Notable(c *plan.Change) bool {
	if c.Action == plan.Delete && c.Addr.Instance.Resource.Mode == addr.Data {
		return false
	}
	return c.Action != plan.NoOp || c.Moved() || c.Import != nil
}

func (p *page) noChanges(run *plan.Plan, drifted bool) {
	if run.Mode == plan.RefreshOnly && drifted && !run.Errored {
		return
	}
	if drifted {
		p.rule()
	}
	p.line()
	headline := "Your infrastructure matches the configuration."
	switch {
	case run.Errored:
		p.line(p.Paint(term.BoldRed, "Planning failed."), " ", p.Paint(term.Bold, "No changes were worked out before the error."))
		return
	case len(run.Skipped) > 0:
		p.line(p.Paint(term.Bold, "Nothing changes in the part that could be planned."))
		return
	case run.Mode == plan.Destroy:
		headline = "No objects need to be destroyed."
	case run.Mode == plan.RefreshOnly:
		headline = "Your infrastructure still matches the configuration."
	}
	p.line(p.Paint(term.BoldGreen, "No changes."), " ", p.Paint(term.Bold, headline))
}

var legend = []struct {
	action  plan.Action
	meaning string
}{
	{plan.Create, "create"},
	{plan.Update, "update in-place"},
	{plan.Delete, "destroy"},
	{plan.DeleteThenCreate, "destroy and then create replacement"},
	{plan.CreateThenDelete, "create replacement and then destroy"},
	{plan.Read, "read (data resources)"},
	{plan.Forget, "forget"},
}

func (p *page) changes(run *plan.Plan, changes []*plan.Change, schemas schema.Set) {
	heading := "\nThe symbols in this plan mean:\n"
	for _, entry := range legend {
		if slices.ContainsFunc(changes, func(c *plan.Change) bool { return c.Action == entry.action }) {
			p.line(heading, diff.Symbol(entry.action, p.Painter), " ", entry.meaning)
			heading = ""
		}
	}
	if run.Errored {
		p.paragraph("Belay planned the following actions before it met an error:")
	} else {
		// tfcmt and many scripts find the actions by the second line, whole.
		p.line("\nThis plan was made by Belay. When it is applied, Belay as a stand-in for")
		p.line("OpenTofu will perform the following actions:")
	}
	for _, change := range changes {
		p.line()
		p.heading(change)
		p.body(change, p.compare(change, schemas, nil))
	}
	p.line()
	counts, _ := strings.CutPrefix(PlanSummary(run.Counts()), "Plan:")
	p.line(p.Paint(term.Bold, "Plan:"), counts)
}

// compare looks only along the given paths, if there are any.
func (p *page) compare(c *plan.Change, schemas schema.Set, only []cty.Path) diff.Diff {
	sides := diff.Sides{Before: c.Before, After: c.After, Forcing: c.RequiresReplace, Reveal: p.options.ShowSensitive}
	if c.Action == plan.Forget {
		sides.After = c.Before
	}
	if c.Import != nil && len(c.Import.Evidence) > 0 {
		// An adopted object is shown whole, and its ID may be made from a secret.
		sides.Before, sides.After = markQuotes(c.Before, c.After)
	}
	resource := schemas.Resource(c.Provider.Config.Provider, c.Addr.Instance.Resource)
	switch {
	case resource == nil:
		return diff.Value(sides, cty.DynamicPseudoType)
	case only != nil:
		return diff.Within(sides, resource.Block, only)
	}
	return diff.Object(sides, resource.Block)
}

// markQuotes marks the strings of an object that hold one of its own secrets.
func markQuotes(before, after cty.Value) (cty.Value, cty.Value) {
	secrets := redact.New(redact.IDs)
	secrets.AddMarked(before)
	secrets.AddMarked(after)
	return secrets.Mark(before), secrets.Mark(after)
}

func (p *page) body(c *plan.Change, difference diff.Diff) {
	p.write(diff.Symbol(c.Action, p.Painter), " ", blockHeader(c.Addr.Instance.Resource))
	difference.Write(&p.text, diff.Layout{Painter: p.Painter, Everything: c.Import != nil || c.Action == plan.Forget})
	p.line()
	p.send()
}

func (p *page) outputChanges(outputs []*plan.OutputChange) {
	p.paragraph("Changes to Outputs:")
	names := make([]string, len(outputs))
	for i, output := range outputs {
		names[i] = term.Line(output.Name)
	}
	diff.Align(names)
	for i, output := range outputs {
		if output.Action == plan.NoOp {
			continue
		}
		// An output that is sensitive on either side is hidden on both.
		secret := output.BeforeSensitive || output.AfterSensitive
		difference := diff.Value(diff.Sides{
			Before: sensitiveIf(secret, output.Before), After: sensitiveIf(secret, output.After), Reveal: p.options.ShowSensitive,
		}, cty.DynamicPseudoType)
		action := difference.Action()
		if action == plan.NoOp {
			action = output.Action
		}
		p.write(diff.Symbol(action, p.Painter), " ", names[i], " = ")
		difference.Write(&p.text, diff.Layout{Painter: p.Painter})
		p.line()
	}
}
