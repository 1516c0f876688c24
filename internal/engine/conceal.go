package engine

import (
	"github.com/zclconf/go-cty/cty"

	"belay/internal/mark"
	"belay/internal/provider/redact"
	"belay/internal/recovery"
	"belay/internal/state"
)

// A provider gets values with no marks, and may quote them. So the engine adds to
// Options.Secrets what it unmarks, and what that may have been made from.

// noteStored adds the secrets of a state, which may be nil.
func (e *Engine) noteStored(stored *state.State) {
	if stored == nil || e.options.Secrets == nil {
		return
	}
	var holders []*state.Object
	for _, object := range stored.Objects {
		if len(object.SensitivePaths) > 0 {
			holders = append(holders, object)
		}
	}
	secrets := e.options.Secrets
	secrets.Later(func() {
		for _, object := range holders {
			secrets.AddStored(object.Attributes, object.SensitivePaths)
		}
	})
}

// noteVariable adds a secret variable, which a provider may cut out of a longer
// argument again. Of the collections it takes only the root module's: a child's
// come from elsewhere, and many instances may share a large one.
func (m *moduleRun) noteVariable(value cty.Value) {
	if value.IsMarked() && (m.parent == nil || value.Type().IsPrimitiveType()) {
		m.walk.options.Secrets.AddMarked(value)
	}
}

// noteResult adds the secrets that a provider has made, such as a password.
func (i *instance) noteResult(marked cty.Value) {
	secrets := i.walk.options.Secrets
	if secrets == nil || marked.Type() == cty.NilType || !i.def.Schema.Block.HasSensitive() {
		return
	}
	secrets.Later(func() {
		value, marks := marked.UnmarkDeepWithPaths()
		secrets.AddAt(value, mark.Sensitive.Paths(marks))
	})
}

// idSecrets are the secrets of planned objects. Lookups build IDs from them.
type idSecrets struct{ *redact.Set }

func newIDSecrets() idSecrets { return idSecrets{redact.New(redact.IDs)} }

// conceal takes the secrets out of all that people are shown of a finding.
func (s idSecrets) conceal(finding recovery.Finding) recovery.Finding {
	for _, texts := range [][]string{finding.Evidence, finding.Candidates, finding.PassedOver} {
		for i, text := range texts {
			texts[i] = s.Mask(text)
		}
	}
	if finding.Verdict == recovery.Adopt {
		finding.Object = s.concealID(finding.Object)
	}
	return finding
}

func (s idSecrets) concealID(found recovery.Object) recovery.Object {
	if shown := s.Mask(found.ID()); shown != found.ID() {
		found.ImportID = shown
	}
	return found
}
