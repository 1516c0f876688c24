package doubts

import (
	"belay/internal/provider/redact"
	"belay/internal/recovery"
)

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
	finding.Flaw, finding.Advice = s.Mask(finding.Flaw), s.Mask(finding.Advice)
	if finding.Proof != recovery.NoProof {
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
