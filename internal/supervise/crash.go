package supervise

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/provider/redact"
)

const (
	crashedSummary  = "Provider crashed"
	longestHeadline = 300
)

// death is the end of one process.
type death struct {
	// lost is safe to show.
	lost *provider.LostError
	// alone says that only one call was running.
	alone bool
	crash *crash
}

// crash is all the deaths of one provider that have the same cause.
type crash struct {
	lost  *provider.LostError
	frame frame
	// dump is a sentence about the full text, or "".
	dump string
	// during is the calls that were running the first time.
	during string
	// times and interrupted count the deaths, and the changes that they cut short, not yet reported.
	times, interrupted int
	// shown says that a call's error has described it.
	shown bool
}

type crashLog struct {
	dumpDir string

	mu      sync.Mutex
	crashes []*crash
}

func (l *crashLog) record(lost *provider.LostError, running []*call, config cty.Value) *death {
	safe := *lost
	safe.Crash = safeHeadline(lost, running, config)
	place := ownFrame(lost.Crash)

	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.IndexFunc(l.crashes, func(c *crash) bool { return c.frame == place && c.lost.Error() == safe.Error() })
	if at < 0 {
		at = len(l.crashes)
		l.crashes = append(l.crashes, &crash{lost: &safe, frame: place, dump: l.save(lost)})
	}
	c := l.crashes[at]
	if c.times++; c.times == 1 {
		c.during = describeCalls(running)
	}
	return &death{lost: &safe, alone: len(running) == 1, crash: c}
}

// everyValue hides more than secrets, since a crash's report is made to be sent to strangers.
var everyValue = redact.Rules{Label: "(value)", Anywhere: 6, Word: 1, Part: 1}

func safeHeadline(lost *provider.LostError, running []*call, config cty.Value) string {
	label, message, _ := strings.Cut(lost.Headline(), ": ")
	// Go's own messages quote no text, and masking would only garble them.
	if label == "panic" && !strings.HasPrefix(message, "runtime error: ") {
		texts := textsIn(config)
		for _, c := range running {
			texts = append(texts, c.texts()...)
		}
		values := redact.New(everyValue)
		for _, text := range texts {
			values.AddText(text)
		}
		message = values.Mask(message)
	}
	if message == "" {
		return label
	}
	return fmt.Sprintf("%s: %.*s", label, longestHeadline, message)
}

func describeCalls(running []*call) string {
	names := make([]string, len(running))
	for i, c := range running {
		names[i] = c.String()
	}
	switch first := slices.Min(names); len(names) {
	case 1:
		return first
	case 2:
		return first + ", with 1 other call running"
	default:
		return fmt.Sprintf("%s, with %d other calls running", first, len(names)-1)
	}
}

// save writes a dump that only its owner can read, and says where.
func (l *crashLog) save(lost *provider.LostError) string {
	if lost.Crash == "" {
		return ""
	}
	var file *os.File
	var err error
	if l.dumpDir != "" {
		err = os.MkdirAll(l.dumpDir, 0o700)
	}
	if err == nil {
		file, err = os.CreateTemp(l.dumpDir, "crash-"+lost.Provider.Type+"-*.log")
	}
	if err == nil {
		_, err = fmt.Fprintf(file, "provider %s %s\n\n%s", lost.Provider, lost.Version, lost.Crash)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Sprintf("The full trace could not be saved: %s.", err)
	}
	return "The full trace, which may hold secrets, is in " + file.Name()
}

func (l *crashLog) noteInterrupted(c *crash) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.interrupted++
}

// failure is the error of a call that keeps crashing its provider. Only the
// first for each crash has the whole report.
func (l *crashLog) failure(died *death, culprit *call) diag.Diagnostic {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := died.crash
	if c.shown {
		return diag.Errorf(nil, crashedSummary, "While %s, %s.", culprit, c.lost)
	}
	c.shown = true
	problem := c.describe(culprit.String(), "It did so twice with no other call running, so this call fails and the others go on.")
	problem.Summary = crashedSummary
	return problem
}

func (l *crashLog) drain() diag.List {
	l.mu.Lock()
	defer l.mu.Unlock()
	var report diag.List
	for _, c := range l.crashes {
		if c.times > 0 && !c.shown {
			warning := c.describe(c.during, c.response())
			warning.Severity = diag.Warning
			report.Add(warning)
		}
		c.times, c.interrupted, c.shown = 0, 0, false
	}
	return report
}

func (c *crash) response() string {
	text := "Belay restarted it for any calls that were left, and sent them one at a time."
	if c.times > 1 {
		text = fmt.Sprintf("This happened %d times. %s", c.times, text)
	}
	if c.interrupted > 0 {
		text += fmt.Sprintf(" Changes cut short, and so left to recovery: %d.", c.interrupted)
	}
	return text
}

func (c *crash) describe(during, response string) diag.Diagnostic {
	name := strings.TrimSpace(c.lost.Provider.Short() + " " + c.lost.Version)
	d := diag.Diagnostic{Detail: fmt.Sprintf("While %s, %s.\n\n%s", during, c.lost, response)}
	switch {
	case c.lost.Crash != "":
		trace := "  " + c.lost.Crash
		if c.frame != (frame{}) {
			trace += "\n  at " + c.frame.String()
		}
		d.Summary = crashedSummary
		d.Detail = fmt.Sprintf("Provider %s crashed while %s:\n%s\n\n%s", name, during, trace, response)
		d.Fix = "Report this to the provider's maintainers. " + c.dump
	case c.lost.Broken != nil:
		d.Summary = "Provider dropped its connection"
	case c.lost.Signal == "SIGKILL":
		d.Summary, d.Fix = "Provider was killed", "Give the run more memory, or lower -parallelism."
	case c.lost.Signal != "":
		d.Summary, d.Fix = "Provider was ended by a signal", "Find what sent the signal: Belay did not."
	default:
		d.Summary, d.Fix = "Provider exited unexpectedly", "To see what it wrote, run again with TF_LOG_PROVIDER=DEBUG."
	}
	return d
}
