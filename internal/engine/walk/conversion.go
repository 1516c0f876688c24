package walk

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/engine/blueprint"
	"belay/internal/mark"
	"belay/internal/peek"
)

// conversion is what a variable makes of a value that is given to it.
type conversion struct {
	value     cty.Value
	err       error
	ephemeral bool
}

// conversions remembers each variable's latest. Every instance of a module is
// often given the same large collection, and converting it for each is quadratic.
type conversions struct {
	mu     sync.Mutex
	latest map[*blueprint.Node]rememberedConversion
}

type rememberedConversion struct {
	// given is held so that its storage is not handed to another value.
	given   cty.Value
	storage peek.Storage
	result  func() conversion
}

func (c *conversions) convert(n *blueprint.Node, given cty.Value) conversion {
	compute := func() conversion {
		value, err := n.Variable.Convert(given)
		return conversion{value, err, given.Type() != cty.NilType && mark.Ephemeral.Within(given)}
	}
	storage, identified := peek.StorageOf(given)
	if !identified {
		return compute()
	}
	c.mu.Lock()
	latest := c.latest[n]
	if latest.storage != storage {
		latest = rememberedConversion{given, storage, sync.OnceValue(compute)}
		c.latest[n] = latest
	}
	c.mu.Unlock()
	return latest.result()
}
