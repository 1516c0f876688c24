package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/event"
	"belay/internal/graph"
	"belay/internal/lang"
	"belay/internal/mark"
	"belay/internal/plan"
)

// resourceRun is one resource in one module instance, in one walk.
type resourceRun struct {
	walk   *walk
	def    *blueprint.Resource
	module *moduleRun

	// expanded says that expansion and instances are set.
	expanded  bool
	expansion lang.Expansion
	// instances has an entry for each key of the expansion.
	instances []instance
	body      *lang.Bound
	meta      cty.Value
	before    []*lang.BoundRule
	after     []*lang.BoundRule
	// unreadable is why a check's data source could not be read.
	unreadable  string
	alteredOnce sync.Once
	anyAltered  bool
	// mu guards the instances' values from one another's conditions.
	mu sync.Mutex
}

// instance is one instance of a resourceRun.
type instance struct {
	*resourceRun
	addr addr.Instance
	// result is what references to the instance see.
	result cty.Value
	change *plan.Change
	// source is its provider, once that has been chosen.
	source addr.ProviderInstance
	// absent says that it has no object, and that this run will make none.
	absent bool
}

func (r *resourceRun) address() addr.AbsResource {
	return addr.AbsResource{Module: r.module.addr, Resource: r.def.Addr.Resource}
}

// expand works out the instances, and binds what they share.
func (r *resourceRun) expand() bool {
	expansion, expanded := r.module.expand(r.def.Repeat, false, &r.def.Config.DeclRange)
	return expanded && r.expandTo(expansion)
}

func (r *resourceRun) expandTo(expansion lang.Expansion) bool {
	r.setInstances(expansion)
	if r.def.HasConditions() {
		r.walk.checks.expect(r.def.Start)
	}
	return len(expansion.Keys) == 0 || r.bind()
}

func (r *resourceRun) setInstances(expansion lang.Expansion) {
	r.expanded, r.expansion, r.instances = true, expansion, make([]instance, len(expansion.Keys))
	for i, key := range expansion.Keys {
		r.instances[i] = instance{resourceRun: r, addr: r.address().Instance(key)}
	}
}

func (r *resourceRun) bind() bool {
	r.body, r.before = r.def.Body.Bind(r.module), bindRules(r.def.Preconditions, r.module)
	if !slices.ContainsFunc(r.def.Postconditions, func(rule *lang.Rule) bool { return r.named(rule.Uses) }) {
		r.after = bindRules(r.def.Postconditions, r.module)
	}
	if r.def.Meta == nil {
		return true
	}
	meta, diags := r.module.eval(r.def.Meta, noRepetition)
	r.meta = meta
	return r.walk.report(diags...)
}

// named reports whether code refers to this very resource by its name.
func (r *resourceRun) named(uses lang.Uses) bool {
	return slices.ContainsFunc(uses.Refs, r.isOwn)
}

func (r *resourceRun) isOwn(ref lang.Ref) bool {
	return ref.Kind == lang.Resource && ref.Resource == r.def.Addr.Resource
}

// ownScope lets a resource's postconditions and provisioners see the resource
// as it stands, before all of its instances are done.
type ownScope struct {
	*moduleRun
	owner *resourceRun
}

func (s ownScope) Value(ref lang.Ref) cty.Value {
	if s.owner.isOwn(ref) {
		return s.owner.value()
	}
	return s.moduleRun.Value(ref)
}

// find returns the instance with a key, or nil.
func (r *resourceRun) find(key addr.Key) *instance {
	if i, found := slices.BinarySearchFunc(r.expansion.Keys, key, addr.Key.Compare); found {
		return &r.instances[i]
	}
	return nil
}

// value assembles the value of the whole resource.
func (r *resourceRun) value() cty.Value {
	if !r.expanded {
		return markIf(cty.DynamicVal, false, r.def.Addr.Resource.Mode == addr.Ephemeral)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	visible, instances := r.visible()
	if visible.Disabled {
		return cty.NullVal(r.def.Schema.Block.ImpliedType())
	}
	return collect(visible, func(i int) cty.Value {
		if result := instances[i].result; result.Type() != cty.NilType {
			return result
		}
		return cty.UnknownVal(r.def.Schema.Block.ImpliedType())
	})
}

// visible leaves out the absent instances, but for those that hold the place of
// a later index.
func (r *resourceRun) visible() (lang.Expansion, []*instance) {
	expansion, instances := r.expansion, r.all()
	absent := func(i *instance) bool { return i.absent }
	switch {
	case !slices.ContainsFunc(instances, absent):
		return expansion, instances
	case expansion.Kind == addr.Unkeyed:
		return lang.Expansion{Unknown: true}, nil
	case expansion.Kind == addr.Named:
		instances = slices.DeleteFunc(instances, absent)
	}
	for len(instances) > 0 && instances[len(instances)-1].absent {
		instances = instances[:len(instances)-1]
	}
	expansion.Keys = make([]addr.Key, len(instances))
	for index, i := range instances {
		expansion.Keys[index] = i.addr.Key
	}
	return expansion, instances
}

// spawn adds a task for each of the given instances, ahead of the resource's end.
func (r *resourceRun) spawn(instances []*instance, work func(*instance) bool) {
	end := r.module.task(r.def.End)
	r.walk.tasks.Extend(func(b graph.Builder) {
		for _, i := range instances {
			b.Connect(b.Slow(r.walk.attempt(i.addr.Current(), &i.source, func() bool { return work(i) })), end)
		}
	})
}

func (r *resourceRun) all() []*instance {
	all := make([]*instance, len(r.instances))
	for i := range all {
		all[i] = &r.instances[i]
	}
	return all
}

func (i *instance) String() string { return i.addr.String() }

func (i *instance) each() lang.Instance { return i.expansion.Instance(i.addr.Key) }

func (i *instance) setResult(value cty.Value) {
	i.noteResult(value)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.result = value
}

func (i *instance) setAbsent() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.absent = true
}

// report keeps diagnostics about the instance, and says whether to go on.
func (i *instance) report(diags ...diag.Diagnostic) bool {
	if len(diags) == 0 {
		return true
	}
	return i.walk.report(i.def.Body.Locate(diags).About(i.addr)...)
}

// client returns the instance's provider, or nil after an error.
func (i *instance) client() *client {
	address, diags := i.module.chooseProvider(i.def.Provider, i.each())
	if !i.report(diags...) {
		return nil
	}
	i.source = address
	return i.walk.provider(address)
}

// arguments is an instance's evaluated block.
type arguments struct {
	// value has no marks.
	value     cty.Value
	sensitive []cty.Path
}

func (r *resourceRun) evaluate(each lang.Instance) (arguments, diag.List) {
	marked, diags := r.walk.evalBound(r.def.Body, r.body, each)
	if diags.HasErrors() || !marked.ContainsMarked() {
		return arguments{value: marked}, diags
	}
	if r.def.Addr.Resource.Mode != addr.Ephemeral {
		diags.Add(lang.CheckEphemeral(r.def.Body, r.def.Schema.Block, marked)...)
	}
	value, paths := marked.UnmarkDeepWithPaths()
	given := arguments{value, mark.Sensitive.Paths(paths)}
	r.walk.options.Secrets.AddAt(value, given.sensitive)
	r.walk.options.Secrets.AddAt(value, mark.Ephemeral.Paths(paths))
	return given, diags
}

func (i *instance) preconditionsHold() bool {
	if !i.def.HasConditions() {
		return true
	}
	i.walk.checks.expect(i.def.Start, i.String())
	return i.walk.require(i.def.Start, i.String(), i.before, i.each(), lang.ResourcePrecondition)
}

// conclude publishes the instance's value, and checks its postconditions.
func (i *instance) conclude(value cty.Value) bool {
	if i.setResult(value); len(i.def.Postconditions) == 0 {
		return true
	}
	rules, each := i.after, i.each()
	if rules == nil {
		rules = bindRules(i.def.Postconditions, ownScope{i.module, i.resourceRun})
	}
	each.Self = value
	return i.walk.require(i.def.Start, i.String(), rules, each, lang.ResourcePostcondition)
}

// step announces work on an object, and returns the function that announces its
// end. Both take the object's value, marked, to tell people which object it is.
func (w *walk) step(step event.Step, address addr.Object, value cty.Value) func(succeeded bool, value cty.Value) {
	began := time.Now()
	news := event.Event{Step: step, Addr: address}
	news.IDKey, news.ID = identify(value)
	w.observe(news)
	return func(succeeded bool, value cty.Value) {
		if news.Phase = event.Errored; succeeded {
			news.Phase = event.Finished
		}
		news.IDKey, news.ID = identify(value)
		news.Elapsed = time.Since(began)
		w.observe(news)
	}
}

// identify picks the attribute by which people know an object.
func identify(value cty.Value) (key, id string) {
	if value.Type() == cty.NilType || !value.Type().IsObjectType() || value.IsMarked() || !value.IsKnown() || value.IsNull() {
		return "", ""
	}
	for _, name := range []string{"id", "name"} {
		if !value.Type().HasAttribute(name) {
			continue
		}
		if text := value.GetAttr(name); text.Type() == cty.String && !text.IsMarked() && text.IsKnown() && !text.IsNull() {
			return name, text.AsString()
		}
	}
	return "", ""
}
