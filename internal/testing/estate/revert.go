package estate

import "slices"

// Try makes an edit, and returns a function that reverts it. The edit moves and
// forgets nothing, since going back to the old text would not undo that.
func (e *Estate) Try() (revert func()) {
	saved := e.root.clone(nil)
	edits := []func(*block){
		e.update, e.replace, e.replaceCreatingFirst, e.replaceCreatingFirst, e.resize, e.rewire,
		func(b *block) { b.home.drop(b) }, func(b *block) { e.add(b.home) },
	}
	e.editWith(edits)
	return func() { e.root = saved }
}

func (e *Estate) replaceCreatingFirst(b *block) {
	b.createFirst = true
	e.replace(b)
}

func (m *module) clone(caller *block) *module {
	twin := &module{caller: caller, history: slices.Clone(m.history)}
	twins := map[*block]*block{}
	for _, b := range m.blocks {
		copied := *b
		copied.home, copied.links = twin, slices.Clone(b.links)
		if b.child != nil {
			copied.child = b.child.clone(&copied)
		}
		twins[b] = &copied
		twin.blocks = append(twin.blocks, &copied)
	}
	for _, b := range twin.blocks {
		for i, l := range b.links {
			b.links[i].to = twins[l.to]
		}
	}
	return twin
}

// Revert undoes an edit whose apply was killed, and applies what was there before.
// If that had been applied in full and the cloud has not changed, there must be
// nothing to do.
func (r *Trial) Revert(revert func()) {
	r.t.Helper()
	killed := r.chapter()
	killed.reverted = true
	revert()
	if !r.Plan(false) {
		return
	}
	if killed.idle && r.story[len(r.story)-3].converged && len(r.Operations) > 0 {
		r.t.Fatalf("a killed apply changed nothing and its edit was reverted, but the plan has %v", r.Operations)
	}
	r.Apply()
}
