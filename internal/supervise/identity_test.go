package supervise

import (
	"context"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/schema"
)

var (
	oldIdentity = cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("a")})
	identified  = provider.Object{Value: cty.EmptyObjectVal, Identity: oldIdentity}
)

// fussy fails every call that has an identity, and is its own source.
type fussy struct {
	provider.Provider
	said  diag.List
	lost  error
	calls int
}

func (f *fussy) Schema(context.Context, addr.Provider) (*schema.Provider, diag.List) { return nil, nil }

func (f *fussy) Start(context.Context, addr.Provider) (provider.Provider, diag.List) { return f, nil }

func (*fussy) Close() {}

func (f *fussy) answer(hasIdentity bool) (diag.List, error) {
	f.calls++
	if hasIdentity {
		return f.said, f.lost
	}
	return nil, nil
}

func (f *fussy) Upgrade(_ context.Context, r provider.UpgradeRequest) (provider.Object, diag.List, error) {
	diags, err := f.answer(r.Stored.Identity != nil)
	return provider.Object{}, diags, err
}

func (f *fussy) Move(ctx context.Context, r provider.MoveRequest) (provider.Object, diag.List, error) {
	return f.Upgrade(ctx, provider.UpgradeRequest{Stored: r.Stored})
}

func (f *fussy) Read(_ context.Context, r provider.ReadRequest) (provider.Object, diag.List, error) {
	diags, err := f.answer(!r.Prior.Identity.IsNull())
	return provider.Object{}, diags, err
}

func (f *fussy) Plan(_ context.Context, r provider.PlanRequest) (provider.Planned, diag.List, error) {
	diags, err := f.answer(!r.Prior.Identity.IsNull())
	return provider.Planned{}, diags, err
}

// Apply sets no identity of its own, as some providers' updates do not.
func (f *fussy) Apply(_ context.Context, r provider.ApplyRequest) (provider.Applied, diag.List, error) {
	return provider.Applied{Object: r.Planned}, f.said, nil
}

func (f *fussy) supervised() *supervised { return newSupervised(New(f, Options{}), addr.Provider{}, f) }

func failure[Result any](_ Result, diags diag.List, err error) bool {
	return err != nil || diags.HasErrors()
}

func TestACallIsMadeAgainWithoutItsIdentity(t *testing.T) {
	ctx, stored := t.Context(), provider.Stored{Identity: []byte(`{"id":"a"}`)}
	for name, fails := range map[string]func(*supervised) bool{
		"upgrade": func(p *supervised) bool { return failure(p.Upgrade(ctx, provider.UpgradeRequest{Stored: stored})) },
		"move":    func(p *supervised) bool { return failure(p.Move(ctx, provider.MoveRequest{Stored: stored})) },
		"read":    func(p *supervised) bool { return failure(p.Read(ctx, provider.ReadRequest{Prior: identified})) },
		"plan":    func(p *supervised) bool { return failure(p.Plan(ctx, provider.PlanRequest{Prior: identified})) },
	} {
		for _, f := range []*fussy{{said: diag.List{{Summary: "Unexpected Identity Change: During the read"}}}, {lost: &provider.LostError{ExitCode: 2}}} {
			if fails(f.supervised()) || f.calls != 2 {
				t.Errorf("a %s did not get past %+v", name, f)
			}
		}
		if f := (&fussy{said: diag.List{{Summary: "AccessDenied: no identity-based policy allows it"}}}); !fails(f.supervised()) || f.calls != 1 {
			t.Errorf("a %s took another error for one about its identity", name)
		}
	}
}

func TestAnObjectWithNoOtherNameKeepsItsIdentity(t *testing.T) {
	f := &fussy{lost: &provider.LostError{ExitCode: 2}}
	if !failure(f.supervised().Read(t.Context(), provider.ReadRequest{Prior: identified, NeedsIdentity: true})) {
		t.Error("the read was made without it, and would pass for absent")
	}
}

func TestAnUpdateThatSetsNoIdentityKeepsItsOwn(t *testing.T) {
	for summary, wantFailure := range map[string]bool{"Missing Resource Identity After Update": false, "AccessDenied": true} {
		f := &fussy{said: diag.List{{Summary: summary}}}
		applied, diags, _ := f.supervised().Apply(t.Context(), provider.ApplyRequest{Prior: identified.Value, Planned: identified, Admit: func() error { return nil }})
		if diags.HasErrors() != wantFailure || !applied.Identity.RawEquals(oldIdentity) {
			t.Errorf("after %q: %v, %#v", summary, diags, applied.Identity)
		}
	}
}
