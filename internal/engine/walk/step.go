package walk

import (
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/event"
	"belay/internal/provider/redact"
)

// EndStep announces the end of a step, with the object as it then is.
type EndStep func(succeeded bool, value cty.Value)

// Step announces work on an object. Its value, marked, tells people which object it is.
func (w *Walk) Step(step event.Step, address addr.Object, value cty.Value) EndStep {
	began := time.Now()
	news := event.Event{Step: step, Addr: address}
	news.IDKey, news.ID = identify(value)
	w.Observe(news)
	return func(succeeded bool, value cty.Value) {
		news.Phase = event.Errored
		if succeeded {
			news.Phase = event.Finished
		}
		news.IDKey, news.ID = identify(value)
		news.Elapsed = time.Since(began)
		w.Observe(news)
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
			return name, conceal(text.AsString(), value)
		}
	}
	return "", ""
}

// conceal takes an object's own secrets out of its ID, which a provider may have made from them.
func conceal(id string, object cty.Value) string {
	if !object.ContainsMarked() {
		return id
	}
	secrets := redact.New(redact.IDs)
	secrets.AddMarked(object)
	return secrets.Mask(id)
}
