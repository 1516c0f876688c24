package estate

import (
	"fmt"
	"maps"
	"path"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

const (
	// Both configurations have one region, since that is part of an object's identity.
	rootHeader  = "provider \"sim\" { token = \"first\" }\nprovider \"sim\" {\n  alias = \"other\"\n  token = \"other\"\n}\n"
	childHeader = "terraform {\n  required_providers {\n    sim = { source = \"hashicorp/sim\" }\n  }\n}\nvariable \"path\" {}\nvariable \"in\" {}\n"
)

// Files returns the text of the configuration and of the files that it reads, by path.
func (e *Estate) Files() map[string]string {
	files := map[string]string{}
	for _, m := range e.root.tree() {
		text := childHeader
		if m == e.root {
			text = rootHeader
		}
		var exports []string
		for _, b := range m.blocks {
			text += e.render(b)
			maps.Copy(files, b.inputFiles())
			if b.exported {
				exports = append(exports, e.read(link{to: b, attribute: "id"}))
			}
		}
		text += fmt.Sprintf("output \"out\" { value = %s }\n", digest(0, exports)) + strings.Join(m.history, "")
		files[path.Join(m.directory(), "main.tf")] = string(hclwrite.Format([]byte(text)))
	}
	return files
}

func (m *module) directory() string {
	if m.caller == nil {
		return "."
	}
	return path.Join(m.caller.home.directory(), m.caller.name())
}

func (b *block) name() string { return fmt.Sprint("n", b.id) }

// body is the arguments of a block. Those with no value are left out.
type body []string

func (b *body) set(name, value string) {
	if value != "" && value != "[]" {
		*b = append(*b, name+" = "+value+"\n")
	}
}

func (b body) in(header string) string {
	if len(b) == 0 {
		return ""
	}
	return header + " {\n" + strings.Join(b, "") + "}\n"
}

func (e *Estate) render(b *block) string {
	var arguments, lifecycle body
	uses := e.uses(b)
	value, key := digest(b.value, uses[inValue]), "0"
	switch b.repeat.by {
	case count:
		key = "${count.index}"
		arguments.set("count", b.keysExpression(strconv.Itoa(len(b.repeat.keys))))
	case forEach:
		key = "${each.key}"
		arguments.set("for_each", b.keysExpression("toset("+strings.ReplaceAll(fmt.Sprintf("%q", b.repeat.keys), " ", ", ")+")"))
	case enabled:
		lifecycle.set("enabled", b.keysExpression(strconv.FormatBool(len(b.repeat.keys) > 0)))
	}
	name := b.name() + "-" + key
	switch {
	case b.home.caller != nil:
		name = "${var.path}." + name
	case b.aliased && b.kind == call:
		arguments.set("providers", "{ sim = sim.other }")
	case b.aliased:
		arguments.set("provider", "sim.other")
	}
	var header string
	switch b.kind {
	case local:
		return fmt.Sprintf("locals { %s = %s }\n", b.label, value)
	case data:
		// It finds nothing, so that what it gives does not depend on when it is read.
		header = `data "sim_object"`
		arguments.set("id", value)
	case call:
		header = "module"
		arguments.set("source", strconv.Quote("./"+b.name()))
		arguments.set("path", strconv.Quote(name))
		arguments.set("in", value)
	case resource:
		header = fmt.Sprintf("resource %q", e.options.Type)
		arguments.set("name", strconv.Quote(name))
		arguments.set("value", value)
		arguments.set("zone", digest(b.zone, uses[inZone]))
		lifecycle.set("replace_triggered_by", list(uses[inTrigger]))
		if b.createFirst {
			lifecycle.set("create_before_destroy", "true")
		}
	}
	arguments.set("depends_on", list(uses[inDependsOn]))
	return append(arguments, lifecycle.in("lifecycle")).in(fmt.Sprintf("%s %q", header, b.label))
}

// uses spells a block's links.
func (e *Estate) uses(b *block) map[use][]string {
	uses := map[use][]string{}
	if b.takesInput() {
		uses[inValue] = []string{"var.in"}
	}
	if r := b.valueReader(); r != noFile {
		uses[inValue] = append(uses[inValue], r.call(b, valuePart))
	}
	for _, l := range b.liveLinks() {
		text := e.reference(l.to)
		if l.use == inValue || l.use == inZone {
			text = e.read(l)
		} else if l.use == inTrigger && l.to.repeat.by == single && l.attribute != "id" {
			text += "." + l.attribute
		}
		uses[l.use] = append(uses[l.use], text)
	}
	return uses
}

func (b *block) takesInput() bool { return b.readsInput && b.home.caller != nil }

// liveLinks leaves out a trigger with no instances, which is an error.
func (b *block) liveLinks() (links []link) {
	for _, l := range b.links {
		if l.use != inTrigger || len(l.to.repeat.keys) > 0 {
			links = append(links, l)
		}
	}
	return links
}

// read is an expression for an attribute of all of a block's instances.
func (e *Estate) read(l link) string {
	whole := e.reference(l.to)
	attribute := map[kind]string{resource: l.attribute, data: "exists", call: "out"}[l.to.kind]
	switch {
	case l.to.kind == local:
		return whole
	case l.to.repeat.by == single:
		return whole + "." + attribute
	case l.to.repeat.by == forEach:
		return fmt.Sprintf("[for x in %s : x.%s]", whole, attribute)
	default:
		return whole + "[*]." + attribute
	}
}

// digest is a short string that changes with the version and with each expression.
func digest(version int, expressions []string) string {
	if len(expressions) == 0 {
		return fmt.Sprintf(`"v%d"`, version)
	}
	return fmt.Sprintf("md5(jsonencode([%d, %s]))", version, strings.Join(expressions, ", "))
}

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
