package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/provider"
	"belay/internal/recovery"
	"belay/internal/state"
	"belay/internal/supervise"
)

// kind is the objects of one type under one provider configuration. Only
// objects of one kind can be mistaken for each other.
type kind struct {
	provider addr.ProviderInstance
	typeName string
}

func kindOf(doubt *journal.Intent) kind {
	return kind{doubt.Planned.Provider, doubt.Addr.Instance.Resource.Type}
}

// finder looks for objects of one kind.
type finder struct {
	*recovery.Finder
	*family
}

// family is what the finders of one type share, since two provider
// configurations may well see the same objects.
type family struct {
	// creating is shared by the creates under way. Settling takes it whole, or
	// it could mistake an object whose reply is still coming for a lost one.
	creating sync.RWMutex
	// quietSince is a time by which every create in doubt was over.
	quietSince atomic.Pointer[time.Time]
	// taken holds the objects that a plan has adopted. It needs creating, whole.
	taken []state.Edit
}

// owned is a state with what the plan has adopted so far.
func (f *family) owned(stored *state.State) *state.State {
	if len(f.taken) == 0 {
		return stored
	}
	all := stored.Clone()
	all.Apply(f.taken...)
	return all
}

// take keeps an object from being adopted again. key sets it apart from others at the address.
func (f *family) take(c *client, instance addr.Instance, key string, found provider.Object) {
	resource := c.schema.Resource(addr.Managed, instance.Resource.Type)
	if encoded, diags := newObject(resource, found, nil).encode(state.Object{Provider: c.addr}); !diags.HasErrors() {
		f.taken = append(f.taken, state.Edit{Addr: addr.Object{Instance: instance, Deposed: addr.DeposedKey(key)}, Object: encoded})
	}
}

// finders makes each kind's finder on first use, and teaches it the state's objects.
type finders struct {
	mu     sync.Mutex
	made   map[kind]*finder
	byKind map[kind][]*state.Object
	byType map[string]*family
	// began follows the end of every earlier run.
	began time.Time
}

func (w *walk) finder(c *client, instance addr.Instance, stored *state.State) *finder {
	f := &w.finders
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.made == nil {
		f.byType, f.began = map[string]*family{}, time.Now()
		f.made, f.byKind = map[kind]*finder{}, map[kind][]*state.Object{}
		for address, object := range stored.Objects {
			if resource := address.Instance.Resource; resource.Mode == addr.Managed {
				f.byKind[kind{object.Provider, resource.Type}] = append(f.byKind[kind{object.Provider, resource.Type}], object)
			}
		}
	}
	wanted := kind{c.addr, instance.Resource.Type}
	if f.byType[wanted.typeName] == nil {
		f.byType[wanted.typeName] = &family{}
		f.byType[wanted.typeName].quietSince.Store(&f.began)
	}
	if f.made[wanted] == nil {
		f.made[wanted] = &finder{family: f.byType[wanted.typeName], Finder: &recovery.Finder{
			Settings: w.options.Recovery, Provider: c.Provider, Address: c.addr, Schemas: c.schema, Type: wanted.typeName, Meta: w.metaFor(instance),
		}}
		for _, object := range f.byKind[wanted] {
			f.made[wanted].Learn(object)
		}
	}
	return f.made[wanted]
}

// about is the context of a provider call for one object.
func (w *walk) about(subject fmt.Stringer) context.Context {
	return supervise.WithAddress(w.ctx, subject)
}

// looking is the context of a lookup, whose failure only weakens the evidence.
func (w *walk) looking(subject fmt.Stringer) context.Context {
	return supervise.Quietly(w.about(subject))
}

// decodeDoubt reads an object of a doubt, which may be from an older provider.
func (w *walk) decodeDoubt(c *client, doubt *journal.Intent, stored *state.Object) (provider.Object, diag.List) {
	typeName := doubt.Addr.Instance.Resource.Type
	resource := c.schema.Resource(addr.Managed, typeName)
	if resource == nil {
		return provider.Object{}, diag.Errorf(nil, "Unsupported resource type", "The provider no longer has the type %s.", typeName).List()
	}
	if held, ok := decode(resource, stored); ok {
		return held.Object, nil
	}
	upgraded, said, lost := c.Upgrade(w.about(doubt.Addr), provider.UpgradeRequest{Type: typeName, Stored: asStored(stored)})
	return upgraded, answer(said, lost)
}

// weigh settles doubts of one kind together. Where objects are scarce, earlier
// doubts get them.
func (w *walk) weigh(c *client, doubts []*journal.Intent, stored *state.State) map[journal.IntentID]recovery.Finding {
	f, ctx := w.finder(c, doubts[0].Addr.Instance, stored), w.looking(doubts[0].Addr)
	findings := map[journal.IntentID]recovery.Finding{}
	var open []recovery.Doubt
	hidden := newIDSecrets()
	// What is known to have been made is no candidate for the other doubts.
	owned := stored
	for _, doubt := range doubts {
		source := doubt.Planned
		if doubt.Known != nil {
			source = doubt.Known
		}
		object, diags := w.decodeDoubt(c, doubt, source)
		hidden.AddAt(object.Value, source.SensitivePaths)
		w.options.Secrets.AddAt(object.Value, source.SensitivePaths)
		switch {
		case diags.HasErrors() || object.Value.Type() == cty.NilType:
			findings[doubt.ID] = recovery.Finding{Evidence: []string{"The provider cannot read what was planned."}}
		case doubt.Known == nil:
			open = append(open, recovery.Doubt{Intent: doubt, Value: object.Value, Ended: *f.quietSince.Load()})
		default:
			if findings[doubt.ID] = f.Revisit(ctx, object, owned); owned == stored {
				owned = stored.Clone()
			}
			owned.Objects[addr.Object{Instance: doubt.Addr.Instance, Deposed: addr.DeposedKey(doubt.ID)}] = doubt.Known
		}
	}
	if len(open) > 0 {
		for i, finding := range f.Settle(ctx, open, owned) {
			findings[open[i].ID] = finding
		}
	}
	for id, finding := range findings {
		findings[id] = hidden.conceal(finding)
	}
	return findings
}
