package provider

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider/receipt"
	"belay/internal/provider/redact"
)

// requestLog is the part of a process's standard error that gives receipts. It is
// the zero value for a provider that gives none.
type requestLog struct {
	log    *receipt.Log
	wanted receipt.Levels
}

// requestLog returns the environment to start the provider with, too.
func (l launcher) requestLog(env []string) (requestLog, []string) {
	if !receipt.Offered(l.address) || l.options.NoReceipts {
		return requestLog{}, env
	}
	r := requestLog{log: receipt.NewLog()}
	if l.log != nil {
		r.wanted = receipt.LevelsIn(env)
	}
	return r, append(env, r.wanted.Settings()...)
}

// tap returns the writer for standard error, and what to call after its last write.
func (r requestLog) tap(rest *lineWriter) (io.Writer, func()) {
	if r.log == nil {
		return rest, rest.flush
	}
	tap := receipt.NewTap(r.log, r.wanted, rest)
	return tap, func() {
		tap.Close()
		rest.flush()
	}
}

// requests is nil for a provider that gives no receipts, or that someone else runs.
func (c *connection) requests() *receipt.Log {
	if c.process == nil {
		return nil
	}
	return c.process.requests
}

// awaitTurn returns once a change may be sent. The call that it returns may be nil.
func (x *exchange) awaitTurn(ctx context.Context, r ApplyRequest) (*receipt.Call, error) {
	log := x.client.requests()
	if log == nil || x.diags.HasErrors() {
		return nil, nil
	}
	change := receipt.Change{Type: r.Type, Deliver: r.Receipts}
	if r.Receipts != nil {
		change.Given = stringsIn(r.Config, r.Planned.Value, r.Prior)
		change.Secret = x.secretTest(change.Given, r.Config, r.Planned.Value, r.Prior)
	}
	return log.Change(ctx, change, r.Admit)
}

func stringsIn(values ...cty.Value) []string {
	var found []string
	for _, value := range values {
		if value.IsNull() {
			continue
		}
		for _, part := range cty.DeepValues(value) {
			if part.Type() == cty.String && part.IsKnown() && !part.IsNull() {
				found = append(found, part.AsString())
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// secretTest returns a test for any of the run's secrets. It is stricter about the call's own, which
// a cloud may join to anything in an ID, or put in another case.
func (x *exchange) secretTest(given []string, values ...cty.Value) func(string) bool {
	run, block := x.client.secrets, x.resource.Block
	own := slices.DeleteFunc(slices.Clone(given), func(text string) bool {
		return len(text) > receipt.LongestValue || run.Mask(text) != redact.Messages.Label
	})
	for _, value := range values {
		if value.IsNull() || !block.HasSensitive() && !block.HasWriteOnly() {
			continue
		}
		for _, path := range slices.Concat(block.SensitivePaths(value), block.WriteOnlyPaths(value)) {
			if part, err := path.Apply(value); err == nil {
				own = append(own, stringsIn(part)...)
			}
		}
	}
	strict := redact.New(redact.IDs)
	for _, text := range own {
		strict.AddText(strings.ToLower(text))
	}
	holds := func(text string) bool { return strict.Mask(text) != text }
	return func(value string) bool {
		lower := strings.ToLower(value)
		// The shortest secrets count only as a whole text.
		words := strings.FieldsFunc(lower, func(r rune) bool { return strings.ContainsRune(":/-_.", r) })
		return run.Mask(value) != value || holds(lower) || slices.ContainsFunc(words, holds)
	}
}
