package provider

import (
	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/provider/redact"
	"belay/internal/schema"
	"belay/internal/tfproto"
)

type sentValue struct {
	value cty.Value
	block *schema.Block
}

// sending keeps a value of the request, which is searched only if the provider
// has something to say. A log may quote it at any moment.
func (x *exchange) sending(value cty.Value, block *schema.Block) {
	if value.IsNull() || !block.HasSensitive() && !block.HasWriteOnly() {
		return
	}
	x.sent = append(x.sent, sentValue{value, block})
	if x.client.logged {
		x.noteSecrets()
	}
}

// noteSecrets adds the request's sensitive and write-only attributes to the run's secrets.
func (x *exchange) noteSecrets() {
	for _, sent := range x.sent {
		x.client.secrets.AddAt(sent.value, sent.block.SensitivePaths(sent.value))
		x.client.secrets.AddAt(sent.value, sent.block.WriteOnlyPaths(sent.value))
	}
	x.sent = nil
}

// hear keeps what the provider said, without the secrets.
func (x *exchange) hear(said []*tfproto.Diagnostic) {
	if len(said) == 0 {
		return
	}
	x.noteSecrets()
	x.diags.Add(masked(diagnostics(said), x.client.secrets)...)
}

func masked(diags diag.List, secrets *redact.Set) diag.List {
	for i, d := range diags {
		diags[i] = d.Masked(secrets.Mask)
	}
	return diags
}
