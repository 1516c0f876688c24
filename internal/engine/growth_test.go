package engine_test

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine"
	"belay/internal/engine/pool"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/state"
	"belay/internal/testing/shape"
)

// countingLedger keeps a journal in memory, and counts the bytes that it would write.
type countingLedger struct {
	mu      sync.Mutex
	state   *state.State
	written int
	t       *testing.T
}

func (l *countingLedger) View() journal.View {
	l.mu.Lock()
	defer l.mu.Unlock()
	return journal.View{State: l.state.Clone()}
}

func (l *countingLedger) Append(records ...journal.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range records {
		encoded, err := journal.EncodeRecord(record)
		if err != nil {
			l.t.Error(err)
		}
		l.written += len(encoded)
		l.state.Apply(record.Edits...)
	}
}

func (*countingLedger) Sync(context.Context) error  { return nil }
func (*countingLedger) Await(context.Context) error { return nil }
func (*countingLedger) Admit() error                { return nil }
func (*countingLedger) Note(string)                 {}

func must(t *testing.T, diags diag.List) {
	t.Helper()
	if err := diags.Err(); err != nil {
		t.Fatal(err)
	}
}

// converge plans and applies a configuration, and returns what was planned.
func converge(t *testing.T, ledger *countingLedger, files shape.Files) plan.Counts {
	t.Helper()
	dir := t.TempDir()
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	tree, diags := config.Load(dir, config.Options{})
	must(t, diags)
	e := engine.New(engine.Options{Config: tree, Providers: pool.From(provider.NewCatalog(provider.CatalogOptions{})), Dir: dir})
	defer e.Close()
	p, diags := e.Plan(t.Context(), ledger.View(), engine.PlanOptions{})
	must(t, diags)
	_, diags = e.Apply(t.Context(), p, ledger, engine.ApplyOptions{})
	must(t, diags)
	return p.Counts()
}

// workOf counts the work of taking an estate through its rounds, and of a last
// plan that must find nothing to do.
func workOf(t *testing.T, instances int, rounds []shape.Files) map[string]float64 {
	t.Helper()
	ledger := &countingLedger{state: state.New(), t: t}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, files := range rounds {
		if counts := converge(t, ledger, files); counts.Add != instances {
			t.Fatalf("planned %+v, want %d to add", counts, instances)
		}
	}
	if counts := converge(t, ledger, rounds[len(rounds)-1]); counts != (plan.Counts{}) {
		t.Fatalf("the second plan has %+v", counts)
	}
	runtime.ReadMemStats(&after)
	return map[string]float64{
		"allocations": float64(after.Mallocs - before.Mallocs), "bytes allocated": float64(after.TotalAlloc - before.TotalAlloc),
		"bytes journalled": float64(ledger.written),
	}
}

// It counts the whole process's allocations, so it does not run in parallel.
func TestWorkGrowsLinearly(t *testing.T) {
	const limit = 13
	small := 400
	if testing.Short() {
		small = 200
	}
	estates := map[string]func(int) []shape.Files{
		"refactored": func(size int) []shape.Files {
			return []shape.Files{shape.Refactored(size, 1), shape.Refactored(size, 2)}
		},
	}
	for _, s := range []shape.Shape{shape.Flat, shape.Linked, shape.Modules, shape.Shared} {
		estates[s.Name] = func(size int) []shape.Files { return []shape.Files{s.Of(size)} }
	}
	for name, rounds := range estates {
		base, tenfold := workOf(t, small, rounds(small)), workOf(t, 10*small, rounds(10*small))
		for measure, amount := range tenfold {
			if growth := amount / base[measure]; growth > limit {
				t.Errorf("%s: ten times the instances take %.1f times the %s", name, growth, measure)
			}
		}
	}
}
