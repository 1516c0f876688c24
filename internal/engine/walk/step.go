package walk

import (
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/event"
	"belay/internal/provider/redact"
)

// Subject is the object of a step, which tells people which one it is. The zero value is none.
type Subject struct {
	Marked cty.Value
	// Public says that no part of it is marked, which spares each step a search.
	Public bool
}

// EndStep announces the end of a step, with the object as it then is.
type EndStep func(succeeded bool, subject Subject)

// Step announces work on an object.
func (w *Walk) Step(step event.Step, address addr.Object, subject Subject) EndStep {
	began := time.Now()
	news := event.Event{Step: step, Addr: address}
	news.IDKey, news.ID = identify(subject)
	w.Observe(news)
	return func(succeeded bool, subject Subject) {
		news.Phase = event.Errored
		if succeeded {
			news.Phase = event.Finished
		}
		news.IDKey, news.ID = identify(subject)
		news.Elapsed = time.Since(began)
		w.Observe(news)
	}
}

// identify picks the attribute by which people know an object.
func identify(subject Subject) (key, id string) {
	value := subject.Marked
	if value.Type() == cty.NilType || !value.Type().IsObjectType() || value.IsMarked() || !value.IsKnown() || value.IsNull() {
		return "", ""
	}
	for _, name := range []string{"id", "name"} {
		if !value.Type().HasAttribute(name) {
			continue
		}
		if text := value.GetAttr(name); text.Type() == cty.String && !text.IsMarked() && text.IsKnown() && !text.IsNull() {
			return name, conceal(text.AsString(), subject)
		}
	}
	return "", ""
}

// conceal takes an object's own secrets out of its ID, which a provider may have made from them.
func conceal(id string, subject Subject) string {
	if subject.Public {
		return id
	}
	secrets := redact.New(redact.IDs)
	secrets.AddMarked(subject.Marked)
	return secrets.Mask(id)
}
