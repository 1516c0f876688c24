package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/schema"
)

// process is one running provider. It holds the world's lock except while it sleeps.
type process struct {
	// Provider is nil. It stands for the calls that no estate leads to.
	provider.Provider
	world *world
	run   *run
	// life ends with a *provider.LostError as its cause.
	life context.Context
	end  context.CancelCauseFunc
}

// Schema makes a run a provider.Source.
func (r *run) Schema(context.Context, addr.Provider) (*schema.Provider, diag.List) {
	return schemas, nil
}

// Start returns a process that dies with the run.
func (r *run) Start(context.Context, addr.Provider) (provider.Provider, diag.List) {
	life, end := context.WithCancelCause(r.life)
	return &process{world: r.world, run: r, life: life, end: end}, nil
}

// sleep lets the rest of the world go on. It fails if the process dies, or the call is cancelled.
func (p *process) sleep(ctx context.Context, length time.Duration) error {
	p.world.mu.Unlock()
	defer p.world.mu.Lock()
	select {
	case <-time.After(length):
	case <-ctx.Done():
	case <-p.life.Done():
	}
	return cmp.Or(context.Cause(p.life), ctx.Err())
}

// answer parts what a provider says from the lack of an answer.
func answer(err error) (diag.List, error) {
	if _, lost := errors.AsType[*provider.LostError](err); err == nil || lost || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	return diag.Errorf(nil, err.Error(), "").List(), nil
}

// apiError is worded as the AWS SDK words it.
func apiError(status int, code, message string) error {
	return fmt.Errorf("operation error Sim: Call, https response error StatusCode: %d, RequestID: 7d1e, api error %s: %s", status, code, message)
}

// look sends a request that changes nothing. The SDK retries one that is throttled, and in the end gives up.
func (p *process) look(ctx context.Context, request string) error {
	w := p.world
	l := w.dice.roll(request)
	delay, throttled := l.between(10*time.Millisecond, 80*time.Millisecond), l.percent(w.weather.throttling) && !w.calm
	if throttled {
		delay += l.between(0, 4*time.Second)
	}
	if err := p.sleep(ctx, delay); err != nil {
		return err
	}
	if p.run.strikesAtRead() {
		w.kill(p.run, "during "+request)
		return context.Cause(p.life)
	}
	if throttled && l.percent(50) {
		w.say("%s is throttled", request)
		p.run.excuse = "throttling"
		return fmt.Errorf("reading: %w", apiError(400, "ThrottlingException", "Rate exceeded"))
	}
	return nil
}

func (p *process) Read(ctx context.Context, request provider.ReadRequest) (provider.Object, diag.List, error) {
	w, k, id := p.world, kindOf(request.Type), text(request.Prior.Value, "id")
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := p.look(ctx, "read "+k.name+" "+id); err != nil {
		said, lost := answer(err)
		return request.Prior, said, lost
	}
	o := w.cloud.visible(k, id)
	if o == nil && k.innate && w.cloud.visible(kindOf(k.parent), id) != nil {
		o = &object{kind: k, id: id, versions: []version{{args: values{parentArg: id}, status: available}}}
	}
	if o == nil {
		w.say("read %s %s: nothing", k.name, id)
		return k.noObject(), nil, nil
	}
	w.say("read %s: %s", o, o.seen().status)
	return o.encode(o.seen(), request.Prior.Value), nil, nil
}

// Import leaves it to the read to find nothing, as most importers do.
func (p *process) Import(_ context.Context, request provider.ImportRequest) ([]provider.Imported, diag.List, error) {
	k, id := kindOf(request.Type), request.ID
	if request.Identity.Type() != cty.NilType {
		id = text(request.Identity, k.identity)
	}
	if k.name == "pool" && strings.Count(id, ":") != 1 {
		return nil, diag.Errorf(nil, fmt.Sprintf("unexpected format for ID (%s), expected cluster:pool", id), "").List(), nil
	}
	stub := k.schema().Block.EmptyValue().AsValueMap()
	stub["id"] = cty.StringVal(id)
	return []provider.Imported{{Type: request.Type, Object: provider.Object{Value: cty.ObjectVal(stub), Identity: k.identityOf(id)}}}, nil, context.Cause(p.life)
}

// List reads each object, and leaves out without an error those that it cannot.
func (p *process) List(ctx context.Context, request provider.ListRequest) ([]provider.Listed, diag.List, error) {
	w, k := p.world, kindOf(request.Type)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := p.look(ctx, "list "+k.name); err != nil {
		said, lost := answer(err)
		return nil, said, lost
	}
	var all []provider.Listed
	var shown []string
	byID := slices.SortedStableFunc(slices.Values(w.cloud), func(a, b *object) int { return cmp.Compare(a.id, b.id) })
	for _, o := range byID {
		if o.kind != k || w.cloud.visible(k, o.id) != o || int64(len(all)) == request.Limit || p.drops(o, request.Troubled) {
			continue
		}
		one := provider.Listed{DisplayName: cmp.Or(o.seen().tags["Name"], o.seen().args[nameArg], o.id), Identity: k.identityOf(o.id)}
		if request.WithValues {
			one.Value = o.encode(o.seen(), k.schema().Block.EmptyValue()).Value
		}
		all, shown = append(all, one), append(shown, o.id)
	}
	w.say("list %s: %v", k.name, shown)
	return all, nil, nil
}

// drops decides whether a listing loses an object. Where the provider keeps no log nothing tells of
// that, and then no number of listings is proof. So it happens only to Belay's objects, and once to each.
func (p *process) drops(o *object, troubled func()) bool {
	w := p.world
	if w.calm || !w.dice.roll("drop "+o.id).percent(2*w.weather.throttling) || !w.weather.logs && (o.origin == 0 || o.dropped) {
		return false
	}
	w.say("the listing drops %s", o)
	o.dropped = !w.weather.logs
	if w.weather.logs && troubled != nil {
		troubled()
	}
	return true
}

func (p *process) Plan(_ context.Context, request provider.PlanRequest) (provider.Planned, diag.List, error) {
	k := kindOf(request.Type)
	if request.Proposed.IsNull() {
		return provider.Planned{Object: k.noObject()}, nil, context.Cause(p.life)
	}
	planned := k.plan(request.Prior, request.Config, request.Proposed)
	if request.Prior.Value.IsNull() && p.run.applying.Load() {
		p.world.noteOrder(p.run, k, originOf(request.Config), planned.Value)
	}
	return planned, nil, context.Cause(p.life)
}

func originOf(config cty.Value) int {
	if config.IsNull() || config.GetAttr(originArg).IsNull() {
		return 0
	}
	origin, _ := config.GetAttr(originArg).AsBigFloat().Int64()
	return int(origin)
}

func (p *process) Upgrade(_ context.Context, request provider.UpgradeRequest) (provider.Object, diag.List, error) {
	k := kindOf(request.Type)
	value, err := ctyjson.Unmarshal(request.Stored.Attributes, k.schema().Block.ImpliedType())
	if err != nil {
		return k.noObject(), diag.FromError("Cannot read the stored object", err), nil
	}
	upgraded := provider.Object{Value: value}
	if len(request.Stored.Identity) > 0 {
		upgraded.Identity = k.identityOf(text(value, "id"))
	}
	return upgraded, nil, context.Cause(p.life)
}

func (p *process) Configure(context.Context, cty.Value) (diag.List, error) {
	return nil, context.Cause(p.life)
}

func (*process) ValidateConfig(context.Context, cty.Value) (diag.List, error) { return nil, nil }

func (*process) ValidateResource(context.Context, addr.Mode, string, cty.Value) (diag.List, error) {
	return nil, nil
}

func (*process) Relieve(context.Context) {}

func (*process) Stop(context.Context) error { return nil }

func (p *process) Close() { p.end(&provider.LostError{Provider: providerAddress, Closed: true}) }
