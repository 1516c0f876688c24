package explain

import (
	"strings"
)

// isTrace tells TF_LOG's lines from the engine's output under a wrapper's [LEVEL].
func (p *parser) isTrace(l line) bool {
	if l.plugin {
		return true
	}
	inError := p.open != nil && p.open.traced && p.open.standing == firm && !p.open.stack
	return l.traced && !l.boxed && !inError && !strings.HasPrefix(l.text, "Error: ") && !successes.start(l.text)
}

// traceError matches the lines in which a graph walk logs the error of a node.
// Its groups are the node, the module of an old walk, the node again, and the error.
var traceError = pattern(`^(?:vertex "(.+?)(?: \([a-z ]+\))?"(?: error|: dynamic subgraph encountered errors)|` +
	`(?:(\S+): )?eval: \S+ (?:non-fatal )?err|(\S+): apply errored, [^:]+): (.+)`)

func (p *parser) takeTrace(l line) {
	if p.open != nil && p.open.stack {
		p.extend(l)
		return
	}
	p.tracing, p.inRecord = true, l.level == routine
	if p.unplaced {
		if _, node, ok := strings.Cut(l.text, "Exiting eval tree: "); ok {
			p.unplaced = false
			if len(node) < maxMessage && wholeAddress().MatchString(node) {
				p.tally.blame(modernAddress(strings.Clone(node)))
			}
		}
	}
	if node, ok := strings.CutPrefix(l.text, "Starting apply for "); ok && len(node) < maxMessage {
		p.tally.progress.start(node, "")
	}
	if l.level != failing && !mayBeWalkError(l.text) || p.tally.exhausted(logged) {
		return
	}
	text := clip(l.text, maxMessage)
	p.tally.spend(logged, len(text))
	// The open error stays open: it may be written in the midst of the trace.
	if m := traceError().FindStringSubmatch(text); m != nil {
		l.text = m[4]
		r := startReport(l, logged)
		if node := strings.ReplaceAll(m[1]+m[3], `\"`, `"`); wholeAddress().MatchString(node) {
			r.address = strings.Clone(node)
		} else if r.address != "" && !strings.HasPrefix(r.address, "module.") {
			r.address = modulePrefix(m[2]) + r.address
		}
		p.tally.add(r)
		p.unplaced = r.address == "" && m[1] == ""
	} else if l.level == failing && !p.tally.succeeded && !p.tally.exhausted(loose) {
		p.tally.add(startReport(l, loose))
	}
}

func mayBeWalkError(text string) bool {
	return strings.HasPrefix(text, "vertex ") && strings.Contains(text, " error") || strings.Contains(text, ": apply errored")
}

// modulePrefix rewrites an old walk's root.a.b as module.a.module.b., to go before a resource.
func modulePrefix(path string) string {
	if names, ok := strings.CutPrefix(path, "root."); ok {
		return "module." + strings.ReplaceAll(names, ".", ".module.") + "."
	}
	if strings.HasPrefix(path, "module.") {
		return path + "."
	}
	return ""
}
