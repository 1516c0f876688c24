package receipt

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/hashicorp/go-hclog"

	"belay/internal/addr"
)

// Offered says whether a provider's log can give receipts.
func Offered(provider addr.Provider) bool { return provider.Type == "aws" }

const (
	sdkVariable      = "TF_LOG_SDK"
	protocolVariable = "TF_LOG_SDK_PROTO"
	providerVariable = "TF_LOG_PROVIDER_AWS"
)

// Levels say how much the user asked for, of the two logs that receipts need. The zero value is none of any log.
type Levels struct {
	logged             bool
	protocol, provider hclog.Level
}

// LevelsIn reads the environment of a provider whose log the user asked for.
func LevelsIn(env []string) Levels {
	set := map[string]hclog.Level{}
	for _, setting := range env {
		variable, value, _ := strings.Cut(setting, "=")
		set[variable] = hclog.LevelFromString(value)
	}
	return Levels{true, cmp.Or(set[protocolVariable], set[sdkVariable], hclog.Trace), cmp.Or(set[providerVariable], hclog.Trace)}
}

// Settings are to be added to the provider's environment. They raise the levels to what receipts need.
func (l Levels) Settings() []string {
	if l.provider == hclog.Trace {
		return []string{protocolVariable + "=TRACE"}
	}
	return []string{protocolVariable + "=TRACE", providerVariable + "=DEBUG"}
}

// wants says whether the user would have had a line of JSON without those settings.
func (l Levels) wants(line []byte) bool {
	if !l.logged {
		return false
	}
	level, module := hclog.LevelFromString(string(peek(line, "@level"))), peek(line, "@module")
	switch {
	case string(module) == "sdk.proto":
		return level >= l.protocol
	case string(module) == "aws.autoflex":
		// It has a variable of its own.
		return true
	case string(module) == "aws", bytes.HasPrefix(module, []byte("aws.")):
		return level >= l.provider
	case len(module) == 0 && len(line) >= longestHead:
		// The module comes after the message, and only the provider's own are this long.
		return level >= l.provider
	default:
		return true
	}
}
