package recovery

import "slices"

// Claim is one doubt's case for one object.
type Claim struct {
	Doubt  int
	Object string
	Proof  Proof
	// Exact says that the object has every planned argument, and none is merely unset.
	Exact bool
}

func (c Claim) strength() int {
	if c.Exact {
		return 2*int(c.Proof) + 1
	}
	return 2 * int(c.Proof)
}

// Match gives objects to doubts. Doubts with one number in twins planned the same, so that it
// does not matter which gets which, and the earlier go first. Any other choice would be a
// guess: those doubts are contested, as are those that more objects fit than they can take.
func Match(claims []Claim, twins []int) (won map[int]Claim, contested map[int]bool) {
	best := strongest(strongest(claims, func(c Claim) int { return c.Doubt }), func(c Claim) string { return c.Object })
	won, disputed := map[int]Claim{}, map[int]bool{}
	firstClaimant, taken := map[string]int{}, map[string]bool{}
	for _, claim := range best {
		first, claimed := firstClaimant[claim.Object]
		if !claimed {
			firstClaimant[claim.Object] = claim.Doubt
		} else if twins[first] != twins[claim.Doubt] {
			disputed[twins[first]], disputed[twins[claim.Doubt]] = true, true
		}
		if _, served := won[claim.Doubt]; !served && !taken[claim.Object] {
			won[claim.Doubt], taken[claim.Object] = claim, true
		}
	}
	for _, claim := range claims {
		// An object that fits and is left over is a stranger's, and so might the one be that was taken.
		if !taken[claim.Object] && claim.Proof >= won[claim.Doubt].Proof {
			disputed[twins[claim.Doubt]] = true
		}
	}
	contested = map[int]bool{}
	for _, claim := range claims {
		// A receipt of its own sets a doubt apart from its twins.
		alone := won[claim.Doubt].Proof == ByReceipt && !slices.ContainsFunc(best, func(other Claim) bool {
			return (other.Doubt == claim.Doubt) != (other.Object == won[claim.Doubt].Object)
		})
		if disputed[twins[claim.Doubt]] && !alone {
			contested[claim.Doubt] = true
		}
	}
	for doubt := range contested {
		delete(won, doubt)
	}
	return won, contested
}

// strongest keeps, of the claims that share a key, those that no other beats.
func strongest[Key comparable](claims []Claim, key func(Claim) Key) []Claim {
	most := map[Key]int{}
	for _, claim := range claims {
		most[key(claim)] = max(most[key(claim)], claim.strength())
	}
	return slices.DeleteFunc(slices.Clone(claims), func(claim Claim) bool { return claim.strength() < most[key(claim)] })
}
