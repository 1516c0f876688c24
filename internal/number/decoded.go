package number

import (
	"math/big"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxDecodedBits is the binary exponent of 1e100000, which is still quick to spell out.
const maxDecodedBits = 332_193

var withExponent = regexp.MustCompile(`[-+]?[0-9_.]+[eE][-+]?[0-9_]+`)

// Decoded makes a decoded document safe to use. A Git hash may read as a vast number in a field
// that nothing uses, so none is refused: one that is too long to spell out stays the text that it was.
func Decoded(document cty.Value, source string) (cty.Value, error) {
	if Check(document) == nil {
		return document, nil
	}
	written := map[string]string{}
	for _, text := range withExponent.FindAllString(source, -1) {
		if parsed, err := cty.ParseNumberVal(strings.ReplaceAll(text, "_", "")); err == nil {
			written[exactly(parsed.AsBigFloat())] = text
		}
	}
	return cty.Transform(document, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		bare, marks := part.Unmark()
		if bare.Type() != cty.Number || !bare.IsKnown() || bare.IsNull() {
			return part, nil
		}
		n := bare.AsBigFloat()
		if exponent := n.MantExp(nil); -maxDecodedBits <= exponent && exponent <= maxDecodedBits {
			return part, nil
		}
		text, found := written[exactly(n)]
		if !found {
			return cty.NilVal, ErrRange
		}
		return cty.StringVal(text).WithMarks(marks), nil
	})
}

// exactly writes a number with a binary exponent, which takes no time whatever its size.
func exactly(n *big.Float) string { return n.Text('p', 0) }
