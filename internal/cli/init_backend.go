package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/plan/planfile"
	"belay/internal/state"
	"belay/internal/store"
	"belay/internal/textfile"
)

// backendInit is the part of init that sets up the backend.
type backendInit struct {
	enabled, reconfigure, migrate, forceCopy bool
	// overrides are the values of -backend-config.
	overrides []string
}

func (c *backendInit) declare(f *flagSet) {
	f.BoolVar(&c.enabled, "backend", true, "Leave the backend as it is, and do not contact it.")
	f.BoolVar(&c.enabled, "cloud", true, "")
	f.list(&c.overrides, "backend-config", "Add to the backend block: `SETTING` is NAME=VALUE, or a file of arguments. Can be repeated.")
	f.BoolVar(&c.reconfigure, "reconfigure", false, "Use the backend as it is now configured, and copy nothing from the previous one.")
	f.BoolVar(&c.migrate, "migrate-state", false, "Offer to copy the states from the previous backend.")
	f.BoolVar(&c.forceCopy, "force-copy", false, "Copy the states without asking. This implies -migrate-state.")
}

func (c *backendInit) check() diag.List {
	if c.reconfigure && c.migrate {
		return diag.Errorf(nil, "Incompatible command-line options", "-migrate-state copies the states, and -reconfigure does not. Use one of them.").List()
	}
	return nil
}

// run sets up the backend, and returns the selected workspace's state.
func (c *backendInit) run(ctx context.Context, w *workdir) (*state.State, diag.List) {
	block := w.tree.Module.Backend
	if !c.enabled {
		return state.New(), nil
	}
	w.app.say("Initializing the backend...")
	record, diags := w.readBackendRecord()
	if diags.HasErrors() {
		return nil, diags
	}
	previous := record.Backend
	if c.reconfigure {
		previous = nil
	}
	settings, hash, diags := c.wanted(block, previous)
	if diags.HasErrors() {
		return nil, diags
	}
	var more diag.List
	if w.store, more = w.connect(ctx, settings, stateFiles{}); !more.HasErrors() {
		more.Add(c.bringStates(ctx, w, previous)...)
	} else if block != nil {
		more = pointAt(more, &block.DeclRange)
	}
	if diags.Add(more...); diags.HasErrors() {
		return nil, diags
	}
	view, more := store.Read(ctx, w.store, w.workspace)
	// Settings that lead nowhere must not replace the last that worked. Those that
	// lead to a damaged state are kept, so that "state push" can restore it.
	if diags.Add(more...); more.HasErrors() && !reachable(ctx, w.store, w.workspace) {
		return nil, diags
	}
	if !record.Backend.describes(settings) || settings != nil && record.Backend.Hash != hash {
		if diags.Add(w.writeBackendRecord(record, settings, hash)...); !diags.HasErrors() {
			w.app.say("Successfully configured %s.", w.store)
		}
	}
	if !diags.HasErrors() && view.State.Lineage == "" && !store.Exists(ctx, w.store, w.workspace) {
		diags.Add(w.warnOfNewWorkspace(ctx)...)
	}
	return view.State, diags
}

func reachable(ctx context.Context, b store.Backend, workspace string) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := storedSize(ctx, b, workspace)
	return err == nil
}

// describes reports whether a record, which may be nil, is of exactly these settings.
func (r *recordedBackend) describes(settings *planfile.Backend) bool {
	if r == nil || settings == nil {
		return r == nil && settings == nil
	}
	recorded, diags := r.settings()
	return !diags.HasErrors() && sameSettings(recorded, settings)
}

// wanted returns the settings to use from now on, and the hash of the block.
func (c *backendInit) wanted(block *config.Backend, previous *recordedBackend) (*planfile.Backend, uint64, diag.List) {
	if block == nil {
		if !slices.ContainsFunc(c.overrides, func(text string) bool { return text != "" }) {
			return nil, 0, nil
		}
		return nil, 0, diag.Warningf(nil, "Missing backend configuration", "-backend-config has no effect, because the configuration has no backend block. The state is kept in local files.").
			WithFix(`Add a block such as terraform { backend "s3" {} }.`).List()
	}
	written, diags := decodeBackend(block, block.Body)
	if diags.HasErrors() {
		return nil, 0, diags
	}
	hash := backendHash(written)
	if len(c.overrides) == 0 && previous != nil && previous.Type == block.Type && previous.Hash == hash {
		// The block is as it was, so the -backend-config of an earlier init still holds.
		settings, diags := previous.settings()
		return settings, hash, diags
	}
	body := block.Body
	for _, text := range c.overrides {
		override, more := overrideBody(block.Type, text)
		if diags.Add(more...); diags.HasErrors() {
			return nil, 0, diags
		}
		body = config.MergeBodies(body, override)
	}
	settings, more := decodeBackend(block, body)
	for i, problem := range more {
		// A password with no quotes reads as a reference, which the error would name.
		if problem.Subject != nil && problem.Subject.Filename != block.DeclRange.Filename && !strings.Contains(problem.Summary, "argument") && !strings.Contains(problem.Summary, "block") && len(c.overrides) > 0 {
			more[i] = diag.Diagnostic{Severity: problem.Severity, Subject: problem.Subject, Summary: "Invalid -backend-config value",
				Detail: "The value is not shown, because it may be a credential.", Fix: "Check its type, and put text in double quotes."}
		}
	}
	return settings, hash, append(diags, more...)
}

// overrideBody reads one -backend-config. Its text may be a credential, so it
// is never given to the sources that errors quote from.
func overrideBody(kind, text string) (hcl.Body, diag.List) {
	name, value, isPair := strings.Cut(text, "=")
	if text == "" {
		return hcl.EmptyBody(), nil
	}
	if !isPair {
		content, err := textfile.Read(text, config.MaxFileSize)
		if errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(strings.TrimPrefix(text, filepath.VolumeName(text)), ":@ ") {
			return nil, malformedOverride()
		}
		if err != nil {
			return nil, diag.FromError("Cannot read the -backend-config file", err)
		}
		file, diags := config.ParseFile(content, text)
		if diags.HasErrors() {
			return nil, diags
		}
		return file.Body, diags
	}
	name = strings.TrimSpace(name)
	arguments, diags := backendSchema(kind)
	if diags.HasErrors() {
		return nil, diags
	}
	types := arguments.ImpliedType().AttributeTypes()
	ty, known := types[name]
	if !hclsyntax.ValidIdentifier(name) {
		return nil, malformedOverride()
	}
	if !known {
		return nil, diag.Errorf(nil, "Invalid backend configuration argument", "%s", strings.TrimSpace(
			fmt.Sprintf("The %q backend has no argument named %q. %s", kind, name, diag.DidYouMean(name, maps.Keys(types))))).List()
	}
	place := hcl.Range{Filename: "-backend-config=" + name, Start: hcl.InitialPos, End: hcl.InitialPos}
	var expr hclsyntax.Expression = &hclsyntax.LiteralValueExpr{Val: cty.StringVal(value), SrcRange: place}
	if !ty.IsPrimitiveType() {
		if expr, diags = config.ParseExpression([]byte(value), place.Filename); diags.HasErrors() {
			return nil, diags
		}
	}
	attribute := &hclsyntax.Attribute{Name: name, Expr: expr, SrcRange: place, NameRange: place}
	return &hclsyntax.Body{Attributes: hclsyntax.Attributes{name: attribute}, SrcRange: place, EndRange: place}, nil
}

func malformedOverride() diag.List {
	return diag.Errorf(nil, "Invalid -backend-config option", "One of them is neither NAME=VALUE nor a file that exists. It is not shown, because it may hold a credential.").List()
}
