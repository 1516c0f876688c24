package engine

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/graph"
	"belay/internal/lang"
)

// callRun is a module call in one module instance, once its instances are known.
type callRun struct {
	def       *blueprint.Call
	caller    *moduleRun
	expansion lang.Expansion
	// children has an entry for each key of the expansion.
	children []*moduleRun
	shared   sharedScope
}

func (m *moduleRun) visitCall(def *blueprint.Call) bool {
	w := m.walk
	expansion, expanded := m.expand(def.Repeat, w.stage == validating || w.stage == recalling, &def.DeclRange)
	if !expanded {
		return false
	}
	call := &callRun{def: def, caller: m, expansion: expansion, shared: sharedScope{walk: m.walk, source: m}}
	m.slots[def.Start.Index].call = call
	switch w.stage {
	case validating:
		w.tasks.Extend(func(b graph.Builder) { call.addChild(b, addr.NoKey, def.Repeat.Placeholder()) })
		return true
	case applying:
		call.takePlannedChildren()
	default:
		w.tasks.Extend(func(b graph.Builder) {
			for _, key := range expansion.Keys {
				call.addChild(b, key, expansion.Instance(key))
			}
		})
	}
	if len(call.children) == 0 && !expansion.Unknown {
		w.checks.reachAll(def.Child)
	}
	if w.expanded != nil {
		w.expanded(call)
	}
	return true
}

func (c *callRun) addChild(b graph.Builder, key addr.Key, each lang.Instance) {
	child := c.caller.walk.instantiate(b, c.def.Child, c.caller.addr.Child(c.def.Name, key), c.caller)
	child.each = each
	c.children = append(c.children, child)
}

// takePlannedChildren gives the call the instances of the plan, whatever its count,
// for_each or enabled gives now.
func (c *callRun) takePlannedChildren() {
	planned := c.caller.slots[c.def.Start.Index].planned
	keys := make([]addr.Key, len(planned))
	for i, address := range planned {
		keys[i] = address.Last().Key
	}
	slices.SortFunc(keys, addr.Key.Compare)
	c.expansion = c.expansion.WithKeys(keys)
	for _, key := range keys {
		child := c.caller.walk.module(c.caller.addr.Child(c.def.Name, key))
		child.each = c.expansion.Instance(key)
		c.children = append(c.children, child)
	}
}

// sharedScope evaluates code for many instances in one module. Binding once
// lets them share all that does not depend on count or each.
type sharedScope struct {
	walk   *walk
	source lang.Source
	bound  sync.Map
}

func (s *sharedScope) eval(code *lang.Code, each lang.Instance) (cty.Value, diag.List) {
	held, found := s.bound.Load(code)
	if !found {
		held, _ = s.bound.LoadOrStore(code, code.Bind(s.source))
	}
	bound, _ := held.(*lang.Bound)
	return s.walk.evalBound(code, bound, each)
}

// eval evaluates code of the call for one of its instances.
func (c *callRun) eval(code *lang.Code, each lang.Instance) (cty.Value, diag.List) {
	if len(c.expansion.Keys) <= 1 {
		return c.caller.eval(code, each)
	}
	return c.shared.eval(code, each)
}

// calledBy is the call that made this instance.
func (m *moduleRun) calledBy() *callRun { return m.parent.slots[m.def.Call.Start.Index].call }

// value assembles the call's value: every output for its end node, and one
// output for that output's node.
func (c *callRun) value(n *blueprint.Node) cty.Value {
	if c == nil {
		return cty.DynamicVal
	}
	outputs := c.def.Child.Outputs
	if n.Kind == blueprint.CallOutput {
		outputs = map[string]*blueprint.Node{n.Name: outputs[n.Name]}
	}
	instance := func(i int) cty.Value {
		values := make(map[string]cty.Value, len(outputs))
		for name, output := range outputs {
			values[name] = orUnknown(c.children[i].slots[output.Index].value)
		}
		return cty.ObjectVal(values)
	}
	if expansion := c.expansion; c.caller.walk.stage != validating {
		if len(outputs) == 0 && (expansion.Kind != addr.Unkeyed || c.def.Enabled != nil) {
			// OpenTofu finds a call's instances through their outputs.
			expansion.Keys = nil
		}
		return collect(expansion, instance)
	}
	if c.def.Repeat.Kind() != addr.Unkeyed {
		return cty.DynamicVal
	}
	return cty.UnknownVal(instance(0).Type())
}

// collect gives the value of a repeated block from those of its instances.
func collect(expansion lang.Expansion, instance func(i int) cty.Value) cty.Value {
	switch {
	case expansion.Unknown:
		return cty.DynamicVal
	case expansion.Kind == addr.Indexed:
		values := make([]cty.Value, len(expansion.Keys))
		for i := range values {
			values[i] = instance(i)
		}
		return cty.TupleVal(values)
	case expansion.Kind == addr.Named:
		values := make(map[string]cty.Value, len(expansion.Keys))
		for i, key := range expansion.Keys {
			values[key.Name()] = instance(i)
		}
		return cty.ObjectVal(values)
	case len(expansion.Keys) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return instance(0)
}
