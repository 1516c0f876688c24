package planfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
)

// sealed gives content the first line and the checksum of a plan file.
func sealed(content []byte) []byte {
	body := append(fmt.Appendf(nil, "%s%d\n", magic, formatVersion), content...)
	return append(body, checksum(body)...)
}

// withValue is the content of a plan with one variable, whose value is given as bytes.
func withValue(ty string, packed []byte) []byte {
	data, _ := json.Marshal(packed)
	return fmt.Appendf(nil, `{"mode":"normal","variables":{"v":{"type":1,"data":%s}},"types":[%s]}`+"\n", data, ty)
}

// FuzzDecode takes a file's content without its checksum. It takes a value apart from that, since the fuzzer
// gets nowhere inside base64.
func FuzzDecode(f *testing.F) {
	whole := must(encode(sample()))
	change := sample().Plan.Changes[0]
	for _, v := range []cty.Value{change.Before, change.After, cty.TupleVal([]cty.Value{cty.UnknownVal(cty.Number).Refine().NumberRangeLowerBound(cty.Zero, true).NewValue()})} {
		var e encoder
		saved := e.value(v)
		f.Add([]byte(e.types[saved.Type-1]), saved.Data)
	}
	f.Add(whole, []byte{})
	f.Add(must(unwrap(whole)), []byte{})
	f.Add([]byte(`["list","dynamic"]`), []byte("\x92\x92\xc4\x06\"bool\"\xc3\x92\xc4\x06\"bool\"\xc2"))
	f.Add([]byte(`{"mode":"normal"} more`), []byte{})
	f.Fuzz(func(t *testing.T, text, packed []byte) {
		checkFile(t, text)
		checkFile(t, sealed(text))
		checkFile(t, sealed(withValue(string(text), packed)))
	})
}

// checkFile holds what is accepted to be written and read again with no change.
func checkFile(t *testing.T, data []byte) {
	file, err := decode(data)
	if err != nil {
		return
	}
	if line, _, _ := bytes.Cut(must(unwrap(data)), []byte("\n")); !json.Valid(line) {
		t.Fatal("accepted a line that is not JSON")
	}
	written, err := encode(file)
	if err != nil {
		t.Fatalf("a plan that was read cannot be written: %v", err)
	}
	back, err := decode(written)
	if err != nil {
		t.Fatalf("the plan %v:\n%s", err, written)
	}
	if !cmp.Equal(file, back, sameFile) {
		t.Fatalf("it does not read back as it was: %s", cmp.Diff(file, back, sameFile))
	}
}

// The libraries beneath panic on these, or ask for more memory than there is.
func TestMalformedValuesAreDamage(t *testing.T) {
	for name, content := range map[string][]byte{
		"NaN":                     withValue(`"number"`, []byte("\xcb\x7f\xf8\x00\x00\x00\x00\x00\x01")),
		"a mixed list":            withValue(`["list","dynamic"]`, []byte("\x92\x92\xc4\x06\"bool\"\xc3\x92\xc4\x08\"number\"\x01")),
		"a length with no list":   withValue(`["list","bool"]`, []byte("\xdd\xff\xff\xff\xff")),
		"an undeclared attribute": withValue(`["object",{},["a"]]`, []byte("\x80")),
	} {
		if _, err := decode(sealed(content)); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
