package backend

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"belay/internal/diag"
	"belay/internal/textfile"
)

const (
	recordFile    = "terraform.tfstate"
	recordVersion = 3
)

// recordContent is what init remembers of the backend. It has the name and the
// shape of an old state, because that is where OpenTofu keeps it.
type recordContent struct {
	Version int             `json:"version"`
	Serial  uint64          `json:"serial"`
	Lineage string          `json:"lineage"`
	Backend *recorded       `json:"backend,omitempty"`
	Modules json.RawMessage `json:"modules"`
}

type recorded struct {
	Type string `json:"type"`
	// Config includes -backend-config, and Hash covers only the block.
	Config json.RawMessage `json:"config"`
	Hash   uint64          `json:"hash"`
}

// readRecord gives an empty record if there is none, or after an error.
func (d Dir) readRecord() (recordContent, diag.List) {
	var record recordContent
	path := filepath.Join(d.Data, recordFile)
	text, err := textfile.Read(path, maxSettingSize)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return record, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &record)
	}
	if err == nil && record.Version != recordVersion {
		// With TF_DATA_DIR=., this is the real state, which init must not overwrite.
		return recordContent{}, diag.Errorf(nil, "Cannot read the backend's settings", "%s has format version %d, and not %d.", path, record.Version, recordVersion).
			WithFix("If it is a real state, set TF_DATA_DIR to another directory. Otherwise remove it, and run:\n  belay init").List()
	}
	if err != nil {
		return recordContent{}, diag.Errorf(nil, "Cannot read the backend's settings", "%s: %v.", path, err).
			WithFix("The file holds no state. Remove it, and run:\n  belay init").List()
	}
	if record.Backend != nil && record.Backend.Type == "" {
		record.Backend = nil
	}
	return record, nil
}

// writeRecord follows previous with a record of settings, which may be nil.
func (d Dir) writeRecord(previous recordContent, settings *Settings, hash uint64, lineage string) diag.List {
	record := recordContent{
		Version: recordVersion, Serial: previous.Serial + 1, Lineage: cmp.Or(previous.Lineage, lineage),
		Modules: json.RawMessage(`[{"path":["root"],"outputs":{},"resources":{},"depends_on":[]}]`),
	}
	const summary = "Cannot record the backend's settings"
	if settings != nil {
		config, err := ctyjson.Marshal(settings.Config, settings.Config.Type())
		if err != nil {
			return diag.FromError(summary, err)
		}
		record.Backend = &recorded{Type: settings.Type, Config: config, Hash: hash}
	}
	text, err := json.MarshalIndent(record, "", "    ")
	if err == nil {
		err = d.writeSetting(recordFile, append(text, '\n'))
	}
	return diag.FromError(summary, err)
}

func (r *recorded) settings() (*Settings, diag.List) {
	// Another engine's record can have more or fewer arguments, so its type is its own.
	var value ctyjson.SimpleJSONValue
	if err := json.Unmarshal(r.Config, &value); err != nil || !value.Type().IsObjectType() {
		return nil, diag.Errorf(nil, "Cannot read the backend's settings", "What init recorded for the %q backend is damaged.", r.Type).
			WithFix("Record it again with:\n  belay init -reconfigure").List()
	}
	return settingsFromValue(r.Type, value.Value)
}

// describes reports whether a record, which may be nil, is of exactly these settings.
func (r *recorded) describes(settings *Settings) bool {
	if r == nil || settings == nil {
		return r == nil && settings == nil
	}
	own, diags := r.settings()
	return !diags.HasErrors() && sameSettings(own, settings)
}
