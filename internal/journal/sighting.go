package journal

// Lookup is a way to find an object whose ID is not known.
type Lookup string

// The lookups, best first.
const (
	ByIdentity Lookup = "identity"
	Declared   Lookup = "declared"
	Learned    Lookup = "learned"
	SameName   Lookup = "data"
	Listing    Lookup = "listing"
	Guessed    Lookup = "guessed"
)

// Presence is what a lookup found.
type Presence string

// The findings. Unseen is a lookup that failed, was denied or took too long.
const (
	Absent  Presence = "absent"
	Present Presence = "present"
	Unseen  Presence = "unseen"
)

// Sighting is what a lookup found just before a create.
type Sighting struct {
	Lookup Lookup `json:"lookup"`
	// Key is the import ID, or the identity as JSON, that was looked up.
	Key string `json:"key,omitempty"`
	// Scope is where the provider was to put the object, such as its subscription.
	Scope map[string]string `json:"scope,omitempty"`
	// Presence is Absent for a listing that was whole.
	Presence Presence `json:"presence"`
	// Listed holds the first 8 bytes of the SHA-256 of each listed identity, sorted.
	Listed []byte `json:"listed,omitempty"`
}
