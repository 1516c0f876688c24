package receipt

import (
	"encoding/json"
	"encoding/xml"
	"net/url"
	"slices"
	"strings"
)

// Limits on what is read of one body.
const (
	mostFields = 4096
	deepest    = 16
)

// field is a string in a body. Its path has no steps for the items of lists.
type field struct {
	path  []string
	value string
}

func (f field) name() string {
	if len(f.path) == 0 {
		return ""
	}
	return f.path[len(f.path)-1]
}

// fieldsOf reads JSON, XML or a form. Of a body that is cut short it gives the fields before the cut.
func fieldsOf(body string) []field {
	body = strings.TrimSpace(body)
	switch {
	case strings.HasPrefix(body, "{"):
		return jsonFields(body)
	case strings.HasPrefix(body, "<"):
		return xmlFields(body)
	default:
		return formFields(body)
	}
}

func jsonFields(body string) []field {
	var fields []field
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	// read reads one value, and says whether to go on.
	var read func(path []string, depth int) bool
	read = func(path []string, depth int) bool {
		token, err := decoder.Token()
		if err != nil || depth > 2*deepest || len(fields) >= mostFields {
			return false
		}
		if text, ok := token.(string); ok {
			fields = append(fields, field{slices.Clone(path), text})
		}
		if token != json.Delim('{') && token != json.Delim('[') {
			return true
		}
		for decoder.More() {
			inner := path
			if token == json.Delim('{') {
				key, _ := decoder.Token() // after an error, reading the value fails too
				name, _ := key.(string)
				inner = append(inner, name)
			}
			if !read(inner, depth+1) {
				return false
			}
		}
		_, err = decoder.Token()
		return err == nil
	}
	read(nil, 0)
	return fields
}

func xmlFields(body string) []field {
	var fields []field
	var path []string
	var text []byte
	leaf := false
	decoder := xml.NewDecoder(strings.NewReader(body))
	for len(fields) < mostFields && len(path) <= deepest {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			path, text, leaf = append(path, token.Name.Local), text[:0], true
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			if leaf {
				fields = append(fields, field{withoutItems(path), strings.TrimSpace(string(text))})
			}
			path, leaf = path[:len(path)-1], false
		}
	}
	return fields
}

func formFields(body string) []field {
	var fields []field
	for pair := range strings.SplitSeq(body, "&") {
		key, escaped, paired := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(escaped)
		if paired && err == nil && len(fields) < mostFields {
			fields = append(fields, field{withoutItems(strings.SplitN(key, ".", deepest)), value})
		}
	}
	return fields
}

func withoutItems(path []string) []string {
	return slices.DeleteFunc(slices.Clone(path), func(step string) bool {
		return step == "item" || step == "member" || strings.Trim(step, "0123456789") == ""
	})
}
