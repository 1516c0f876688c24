package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/stateedit"
)

func init() {
	register(command{
		name: "recover", operands: "[ADDRESS]",
		summary: "List or settle the operations whose outcome is not known",
		about: "With no address, lists each operation that a run began and never saw the end of, with what can be found " +
			"out about it now, and changes nothing. An apply settles most of them by itself.\n\nFor a create that an apply " +
			"holds, say what happened: -id names the object that it made, and -absent says that it made none.",
		setup: func(f *flagSet) runner {
			c := &recoverCommand{}
			f.StringVar(&c.id, "id", "", "Adopt the object with this import `ID` as ADDRESS.")
			f.BoolVar(&c.absent, "absent", false, "Record that the create of ADDRESS made nothing.")
			f.BoolVar(&c.asJSON, "json", false, "Print the list as JSON.")
			f.variables()
			f.input()
			f.locking()
			f.localStateFiles()
			f.printsData()
			return c.run
		},
	})
}

type recoverCommand struct {
	id             string
	absent, asJSON bool
}

func (c *recoverCommand) run(ctx context.Context, a *app, operands []string) {
	settles := c.id != "" || c.absent
	if c.id != "" && c.absent || settles != (len(operands) == 1) || settles && c.asJSON {
		a.fail(diag.Errorf(nil, "Invalid combination of arguments", "This is none of the three forms of the command.").
			WithFix("Use one of:\n  belay recover [-json]\n  belay recover -id=ID ADDRESS\n  belay recover -absent ADDRESS"))
		return
	}
	if !settles {
		c.list(ctx, a)
		return
	}
	switch instance, diags := parseInstance(operands[0]); {
	case !a.ok(diags):
	case c.absent:
		a.recoverAbsent(ctx, instance)
	default:
		a.recoverWithID(ctx, instance, c.id)
	}
}

func (a *app) recoverAbsent(ctx context.Context, instance addr.Instance) {
	changed := a.editState(ctx, func(view journal.View) ([]journal.Record, diag.List) {
		return stateedit.RecoverAbsent(view, instance)
	})
	if changed {
		a.say("Recorded that the create of %s made nothing.", instance)
	}
}

func (a *app) recoverWithID(ctx context.Context, instance addr.Instance, id string) {
	op := a.prepare(ctx, &planFlags{refresh: true, destroy: true})
	if op == nil {
		return
	}
	tainted, diags := op.engine.Adopt(ctx, op.session, engine.ImportOptions{Addr: instance, ID: id, Variables: op.request.Variables})
	a.ok(diags)
	if op.close(ctx); a.failed {
		return
	}
	if a.say("Adopted %s as %s.", printable(id), instance); tainted {
		a.say("Its create did not finish, so it is tainted, and the next apply replaces it.")
	}
}

func (c *recoverCommand) list(ctx context.Context, a *app) {
	op := a.prepare(ctx, &planFlags{refresh: true, destroy: true})
	if op == nil {
		return
	}
	defer op.close(ctx)
	var hearings []engine.WeighedDoubt
	if len(op.before.Doubts) > 0 {
		var diags diag.List
		// A provider that cannot be asked still leaves the list worth showing.
		hearings, diags = op.engine.Doubts(ctx, op.before, op.request.Variables)
		if a.ok(diags); hearings == nil {
			return
		}
	}
	doubts := make([]doubtJSON, len(hearings))
	for i, hearing := range hearings {
		doubts[i] = describeDoubt(hearing)
	}
	switch {
	case c.asJSON:
		a.printJSON(struct {
			Format string      `json:"format_version"`
			Doubts []doubtJSON `json:"doubts"`
		}{"1.0", doubts})
	case len(doubts) == 0:
		fmt.Fprintln(a.stdout, "No operation is in doubt.")
	default:
		for _, doubt := range doubts {
			fmt.Fprintln(a.stdout, doubt)
		}
	}
}

type doubtJSON struct {
	Address   string            `json:"address"`
	Deposed   addr.DeposedKey   `json:"deposed,omitempty"`
	Operation journal.Operation `json:"operation"`
	Began     time.Time         `json:"began"`
	// Verdict is adopt, create or hold for a create, and read for the others.
	Verdict    string   `json:"verdict"`
	ID         string   `json:"id,omitempty"`
	Evidence   []string `json:"evidence"`
	Candidates []string `json:"candidates"`
	next       string
}

func describeDoubt(h engine.WeighedDoubt) doubtJSON {
	doubt := doubtJSON{
		Address: h.Addr.Instance.String(), Deposed: h.Addr.Deposed, Operation: h.Operation, Began: h.At.UTC().Truncate(time.Second),
		Verdict: h.Verdict.String(), Evidence: append([]string{}, h.Evidence...), Candidates: append([]string{}, h.Candidates...),
	}
	switch {
	case h.Operation != journal.Create:
		doubt.Verdict, doubt.next = "read", "The next apply reads the object, and goes on from there."
	case h.Verdict == recovery.Adopt:
		doubt.ID, doubt.next = h.Object.ID(), "The next apply adopts "+h.Object.ID()+"."
	case h.Verdict == recovery.CreateAgain:
		doubt.next = "The next apply creates it, if the configuration still has it."
	default:
		doubt.next = plan.Doubt{Addr: h.Addr, Candidates: h.Candidates}.Question().Fix
	}
	return doubt
}

func (d doubtJSON) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s begun at %s\n", printable(d.Address), d.Operation, plan.Moment(d.Began))
	for _, line := range append(d.Evidence, strings.Split(d.next, "\n")...) {
		text.WriteString("  " + printable(line) + "\n")
	}
	return text.String()
}
