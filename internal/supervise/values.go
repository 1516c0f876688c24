package supervise

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
)

// textsIn returns every string, number and map key in some values.
func textsIn(values ...cty.Value) []string {
	var texts []string
	for _, value := range values {
		if value.IsNull() {
			continue
		}
		for path, part := range cty.DeepValues(value) {
			if len(path) > 0 {
				if step, ok := path[len(path)-1].(cty.IndexStep); ok && step.Key.Type() == cty.String && step.Key.IsKnown() && !step.Key.IsNull() {
					texts = append(texts, step.Key.AsString())
				}
			}
			switch {
			case !part.IsKnown() || part.IsNull():
			case part.Type() == cty.String:
				texts = append(texts, part.AsString())
			case part.Type() == cty.Number:
				texts = append(texts, part.AsBigFloat().Text('f', -1))
			}
		}
	}
	return texts
}

// textsInJSON is textsIn for an encoded value. What is not JSON is one text.
func textsInJSON(encoded []byte) []string {
	texts := []string{string(encoded)}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case string:
			texts = append(texts, token)
		case json.Number:
			texts = append(texts, token.String())
		}
	}
	return texts
}

// texts returns all that a call holds.
func (c *call) texts() []string {
	texts := textsIn(c.values...)
	if c.stored != nil {
		texts = slices.Concat(texts, textsInJSON(c.stored.Attributes), textsInJSON(c.stored.Private))
		for _, text := range c.stored.FlatAttributes {
			texts = append(texts, text)
		}
	}
	return texts
}

// hostsIn returns the hosts of the URLs in some values, with any port that is written.
func hostsIn(values ...cty.Value) []string {
	var hosts []string
	for _, text := range textsIn(values...) {
		if strings.Contains(text, "://") {
			if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
				hosts = append(hosts, parsed.Host)
			}
		}
	}
	return hosts
}

func mentionsHost(diags diag.List, host string) bool {
	whole := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(host, "")) + `($|[^\w.-])`)
	return slices.ContainsFunc(diags.Errors(), func(d diag.Diagnostic) bool { return whole.MatchString(d.Verbatim().Error()) })
}
