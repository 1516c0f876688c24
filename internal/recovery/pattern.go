package recovery

import (
	"path"
	"strings"
)

// rule returns a type's own rule, laid over that of the longest pattern which matches it, such as "google_*_iam_member". It may be nil.
func (b ruleBook) rule(typeName string) *rule {
	var general *rule
	for _, r := range b.patterns {
		if matches, _ := path.Match(r.Type, typeName); matches && (general == nil || len(r.Type) > len(general.Type)) {
			general = r
		}
	}
	own := b.rules[typeName]
	switch {
	case general == nil:
		return own
	case own == nil:
		return general
	}
	merged := own.over(general)
	merged.Overwrites, merged.own = own.Overwrites || general.Overwrites, own.own
	return merged
}

func isPattern(typeName string) bool { return strings.Contains(typeName, "*") }
