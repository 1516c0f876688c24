package simulation

import (
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"time"
)

// dice gives each question a stream of its own, so that its answer depends on the seed and
// on how often it was asked, and not on the order in which goroutines ask theirs.
type dice struct {
	seed  uint64
	mu    sync.Mutex
	asked map[string]uint64
}

func newDice(seed uint64) *dice { return &dice{seed: seed, asked: map[string]uint64{}} }

func (d *dice) roll(question string) luck {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.asked[question]++
	hash := fnv.New64a()
	hash.Write([]byte(question))
	return luck{rand.New(rand.NewPCG(d.seed, hash.Sum64()+d.asked[question]*0x9e3779b97f4a7c15))}
}

type luck struct{ *rand.Rand }

func (l luck) percent(chance int) bool { return l.IntN(100) < chance }

func (l luck) between(least, most time.Duration) time.Duration {
	return least + time.Duration(l.Int64N(int64(most-least)+1))
}

func pick[T any](l luck, among ...T) T { return among[l.IntN(len(among))] }
