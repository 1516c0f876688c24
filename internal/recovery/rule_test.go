package recovery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A built-in rule that is wrong "proves" that nothing was made, so each must meet its real provider.
func TestEveryBuiltInRuleHasACut(t *testing.T) {
	paths, _ := filepath.Glob("../../e2e/testdata/recovery/*.tf")
	var configurations strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		configurations.Write(text)
	}
	cut := map[string]bool{}
	for _, rest := range strings.Split(configurations.String(), "# cut: ")[1:] {
		_, block, _ := strings.Cut(rest, "\nresource \"")
		typeName, _, _ := strings.Cut(block, `"`)
		cut[typeName] = true
	}
	for provider, read := range builtIn {
		if provider == "azurerm" || provider == "google" {
			// These meet their providers in clouds_lab_test.go.
			continue
		}
		for typeName := range read().rules {
			if !cut[typeName] {
				t.Errorf("no test cuts a create of %s", typeName)
			}
		}
	}
}

func TestBadRules(t *testing.T) {
	for text, want := range map[string]string{
		"lookup \"a\" {\nalso = [\"b\"]\nid = self.name\n}\nlookup \"b\" { id = self.name }": "Duplicate lookup rule",
		"lookup \"a\" { foreign = other.name }":                                              "Invalid reference in a lookup rule",
		"lookup \"a\" {\ndata = \"b\"\nforeign = data.ids == []\n}":                          "Incomplete lookup rule",
		"scope \"a\" { data = \"b\" }":                                                       "Incomplete scope",
		"scope \"a\" {\ndata = \"b\"\nparts = { c = found.c }\n}":                            "Invalid reference in a lookup rule",
	} {
		settings := Defaults()
		if errs := settings.read([]byte(text), FileName).Errors(); len(errs) != 1 || errs[0].Summary != want {
			t.Errorf("%s\ngave %v, want %q", text, errs, want)
		}
	}
}
