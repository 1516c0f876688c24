package explain

import (
	"slices"
	"strings"
)

// progress follows a run's progress lines, to name the resource of an error
// that names none.
type progress struct {
	// running holds operations that began and did not complete, oldest first.
	// Refreshes never report an end, so the latest few are kept apart.
	running, refreshed []operation
}

type operation struct{ address, id string }

// mostOperations is above any usual -parallelism.
const mostOperations = 128

// note reports whether a line is progress, which includes a provisioner's output.
func (p *progress) note(text string) bool {
	subject, news, ok := strings.Cut(text, ": ")
	if ok && strings.Contains(subject, `["`) {
		if at := strings.Index(text, `"]: `); at >= 0 {
			subject, news = text[:at+2], text[at+4:]
		}
	}
	if !ok || news == "" || len(subject) > 1000 || !strings.Contains(subject, ".") {
		return strings.HasSuffix(text, "-exec):")
	}
	if strings.HasSuffix(subject, "-exec)") {
		return true
	}
	address := subject
	if at := strings.LastIndex(subject, " ("); at >= 0 && strings.HasSuffix(subject, ")") {
		address = subject[:at] // a deposed key, or CDKTF's path
	}
	if at := strings.LastIndexByte(address, ' '); at >= 0 && !strings.Contains(address[:at], `["`) {
		address = address[at+1:] // behind a prefix that varies too much to be learned
	}
	switch {
	case hasAnyPrefix(news, "Creating...", "Modifying...", "Destroying...", "Reading...", "Importing", "Opening...", "Still "):
		p.start(address, news)
	case hasAnyPrefix(news, "Creation complete", "Modifications complete", "Destruction complete", "Read complete", "Import ", "Open"):
		p.running = slices.DeleteFunc(p.running, func(o operation) bool { return o.address == address })
	case hasAnyPrefix(news, "Refreshing state...", "Preparing import..."):
		p.refreshed = appendOperation(p.refreshed, address, news)
	default:
		return hasAnyPrefix(news, "Provisioning with", "Plan to ", "Refresh complete", "Drift detected", "Creation errored")
	}
	return true
}

// size is the number of operations that a search for an address goes through.
func (p *progress) size() int { return len(p.running) + len(p.refreshed) }

func (p *progress) start(address, news string) {
	if !slices.ContainsFunc(p.running, func(o operation) bool { return o.address == address }) {
		p.running = appendOperation(p.running, address, news)
	}
}

func appendOperation(list []operation, address, news string) []operation {
	if len(list) == mostOperations {
		list = slices.Delete(list, 0, mostOperations/2)
	}
	_, id, _ := strings.Cut(news[:min(len(news), 300)], "[id=")
	id, _, _ = strings.Cut(id, "]")
	id, _, _ = strings.Cut(id, ", ")
	return append(list, operation{strings.Clone(address), strings.Clone(id)})
}

// instanceOf adds to a resource's name as much of its module and key as
// progress lines leave no doubt of.
func (p *progress) instanceOf(block string) string {
	for _, list := range [][]operation{p.running, p.refreshed} {
		var instances, resources []string
		for _, o := range list {
			if address := modernAddress(o.address); refines(address, block) {
				instances, resources = append(instances, address), append(resources, withoutKey(address))
			}
		}
		for _, names := range [][]string{instances, resources} {
			if names = slices.Compact(names); len(names) == 1 && wholeAddress().MatchString(names[0]) {
				return names[0]
			}
		}
		if len(instances) > 0 {
			break
		}
	}
	return block
}

// culprit returns the one unfinished operation that fits a message best, if there is one.
func (p *progress) culprit(message string, w *words) string {
	list := p.running
	if len(list) == 0 {
		list = p.refreshed
	}
	return best(list, func(o operation) int {
		score := 0
		if len(o.id) > 3 && strings.Contains(message, o.id) {
			score += 10
		}
		parts := strings.Split(withoutKey(o.address), ".")
		for word := range strings.SplitSeq(parts[max(len(parts)-2, 0)], "_") {
			if strings.Contains(w.text, " "+word+" ") {
				score++
			}
		}
		return score
	})
}

// best returns the address with the highest score, or "" for a tie or none above -1.
func best(list []operation, score func(operation) int) string {
	address, highest := "", -1
	for _, o := range list {
		switch s := score(o); {
		case s > highest:
			address, highest = o.address, s
		case s == highest && o.address != address:
			address = ""
		}
	}
	if !wholeAddress().MatchString(address) {
		return ""
	}
	return modernAddress(address)
}
