package supervise

import (
	"context"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/provider"
)

// An identity can go out of date while its object does not, as when it holds the
// account's ID and the provider stops asking for that. The SDKs then fail the
// call. OpenTofu sends no identities, so a call must never fail for having one.

// The protocol gives errors no codes. These are the phrases of the two SDKs.
var (
	identityRefused = regexp.MustCompile(`(?i)identity change|resource identity|convert identity`)
	identityMissing = regexp.MustCompile(`^Missing Resource Identity After Update`)
)

func matching(phrase *regexp.Regexp) func(diag.Diagnostic) bool {
	return func(d diag.Diagnostic) bool {
		return d.Severity == diag.Error && phrase.MatchString(d.Verbatim().Summary)
	}
}

// askWithIdentity makes a call that changes nothing. If the provider refuses the
// request's identity, or dies with it in hand, the call is made again without.
// drop takes the identity out of a request, and says whether there was one.
func askWithIdentity[Request, Result any](p *supervised, c call, send method[Request, Result], request Request, drop func(*Request) bool) (Result, diag.List, error) {
	send = droppingRefusedIdentity(send, drop)
	return ask(p, c, func(process provider.Provider, ctx context.Context, _ Request) (Result, diag.List, error) {
		result, diags, err := send(process, ctx, request)
		if err != nil && !c.keepsIdentity {
			drop(&request)
		}
		return result, diags, err
	}, request)
}

// droppingRefusedIdentity makes a call again without an identity that the provider refuses.
func droppingRefusedIdentity[Request, Result any](send method[Request, Result], drop func(*Request) bool) method[Request, Result] {
	return func(process provider.Provider, ctx context.Context, request Request) (Result, diag.List, error) {
		result, diags, err := send(process, ctx, request)
		if err == nil && slices.ContainsFunc(diags, matching(identityRefused)) && drop(&request) {
			return send(process, ctx, request)
		}
		return result, diags, err
	}
}

func dropStored(stored *provider.Stored) bool {
	had := len(stored.Identity) > 0
	stored.Identity = nil
	return had
}

func dropPrior(prior *provider.Object) bool {
	had := !prior.Identity.IsNull()
	prior.Identity = cty.NilVal
	return had
}

// applyWithoutIdentity makes a change. The SDKs compare identities only once it
// has been made, and it cannot be sent twice, so it never carries one.
func applyWithoutIdentity(ctx context.Context, process provider.Provider, request provider.ApplyRequest) (provider.Applied, diag.List, error) {
	withheld := request.Planned.Identity
	request.Planned.Identity = cty.NilVal
	applied, diags, err := process.Apply(ctx, request)
	if withheld.IsNull() || !applied.Identity.IsNull() || applied.Value.IsNull() {
		return applied, diags, err
	}
	// The provider counted on getting the identity back as it was.
	applied.Identity = withheld
	return applied, slices.DeleteFunc(diags, matching(identityMissing)), err
}
