package recovery

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/schema"
)

// stockDescription is what providers put where the configuration gives none. It tells nothing apart.
const stockDescription = "Managed by Terraform"

var (
	textLabels = []string{"name", "display_name", "description"}
	tagLabels  = []string{"tags", "labels"}
)

// labels is how an object's names, description and tags stand to the planned ones. Each list names arguments.
// A tag that was not planned is in none, since anyone may add one.
type labels struct {
	matching []string
	// lacking may have been left to a later call of the create.
	lacking      []string
	contradicted []string
}

func compareLabels(block *schema.Block, found, planned cty.Value) labels {
	var l labels
	for _, name := range textLabels {
		l.compareText(block, name, found, planned)
	}
	for _, name := range tagLabels {
		wanted, has := tagsOf(planned, name), tagsOf(found, name)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			value, present := has[key]
			l.add(name, present, value.RawEquals(wanted[key]))
		}
	}
	inner, innerPlan := attribute(found, "metadata"), attribute(planned, "metadata")
	if nested := block.Blocks["metadata"]; nested != nil && inner.Type().IsListType() && !isUnset(inner) && !isUnset(innerPlan) {
		more := compareLabels(nested.Block, inner.AsValueSlice()[0], innerPlan.AsValueSlice()[0])
		l = labels{append(l.matching, more.matching...), append(l.lacking, more.lacking...), append(l.contradicted, more.contradicted...)}
	}
	return l
}

func (l *labels) compareText(block *schema.Block, name string, found, planned cty.Value) {
	has, wanted, prefix := text(found, name), text(planned, name), text(planned, name+"_prefix")
	switch {
	case wanted == stockDescription && (has == wanted || has == ""):
	case wanted != "":
		l.add(name, has != "", sameText(has, wanted))
	case prefix != "":
		l.add(name, has != "", strings.HasPrefix(has, prefix))
	case has != "" && block.Attributes[name] != nil && !block.Attributes[name].Computed:
		l.add(name, true, false)
	}
}

func (l *labels) add(name string, present, same bool) {
	switch {
	case !present:
		l.lacking = append(l.lacking, name)
	case same:
		l.matching = append(l.matching, name)
	default:
		l.contradicted = append(l.contradicted, name)
	}
}

func (l labels) lacksTag() bool {
	return slices.ContainsFunc(l.lacking, func(name string) bool { return slices.Contains(tagLabels, name) })
}

// sameText allows for the ways in which clouds respell a name: its case, a final dot, or a path before it.
func sameText(has, wanted string) bool {
	plain := func(name string) string { return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name), ".")) }
	return plain(has) == plain(wanted) || strings.HasSuffix(plain(has), "/"+plain(wanted))
}

// tagsOf includes a provider's default tags, which are only in tags_all. An unknown tag is left out.
func tagsOf(object cty.Value, name string) map[string]cty.Value {
	tags := map[string]cty.Value{}
	for _, value := range []cty.Value{attribute(object, name+"_all"), attribute(object, name)} {
		if value.Type().IsMapType() && !isUnset(value) {
			maps.Copy(tags, value.AsValueMap())
		}
	}
	maps.DeleteFunc(tags, func(_ string, value cty.Value) bool { return value.IsNull() })
	return tags
}

// parents is how an object stands to the objects that the plan puts it in or on.
type parents struct {
	// shared says that it has a planned parent which this state owns.
	shared bool
	// other names an argument in which it has another parent.
	other string
}

// compareParents takes for a parent any argument that holds an ID of the state's, or is named as an ID or a place.
func compareParents(found, planned cty.Value, owned func(id string) bool) parents {
	var p parents
	wanted := stringsOf(planned)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		has := text(found, name)
		isPlace := slices.Contains(scopeLike, name) || name == "zone" || name == "availability_zone"
		switch {
		case slices.Contains(textLabels, name):
		case has == wanted[name]:
			p.shared = p.shared || !isPlace && owned(has)
		// An ID may be read back in another form, as an ARN for a key's alias.
		case has != "" && !sameText(has, wanted[name]) && formOf(has) == formOf(wanted[name]) && (isPlace || strings.HasSuffix(name, "_id") || owned(wanted[name])):
			p.other = name
		}
	}
	return p
}

var word = regexp.MustCompile(`[[:alnum:]]+`)

// formOf is an ID's punctuation: vpc-0a1b is x-x.
func formOf(id string) string { return word.ReplaceAllString(id, "x") }
