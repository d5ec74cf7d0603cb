//go:build linux

package peers

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

const keyLength = 16

// A keySequence stores all keys in one string, in order of use, so that reading the next key
// causes no cache miss.
type keySequence struct {
	keyCount int
	text     string
}

func newKeySequence(keyCount int) keySequence {
	var text []byte
	for _, n := range rand.Perm(keyCount) {
		text = fmt.Appendf(text, "tenant-%09d", n)
	}
	return keySequence{keyCount, string(text)}
}

// getNextKey returns the key after the one at offset, and the offset of that key.
func (keys keySequence) getNextKey(offset int) (string, int) {
	if offset += keyLength; offset == len(keys.text) {
		offset = 0
	}
	return keys.text[offset : offset+keyLength], offset
}

func (keys keySequence) pickRandomOffset() int { return rand.IntN(keys.keyCount) * keyLength }

// runKeyedCases compares with a sync.Map of failsafe-go breakers, whose two-step API is the fastest
// peer for both rules.
func (s *suite) runKeyedCases() {
	// Collecting the peer's heap would slow whichever library is running, and the measured calls
	// allocate almost nothing, so the garbage collector runs only between cases.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, keyCount := range []int{10, 1_000_000} {
		for _, rule := range []string{countRule, timeRule} {
			// Creating a million breakers takes seconds, so the rounds share one workload.
			s.runCase(fmt.Sprint("keyed/", rule, "/", keyCount), 2,
				implementation{halfopenName, sync.OnceValue(func() workload { return newHalfopenKeyedWorkload(newConfig(rule), keyCount) })},
				implementation{"failsafe-go+sync.Map", sync.OnceValue(func() workload { return newFailsafeKeyedWorkload(newConfig(rule), keyCount) })})
			runtime.GC()
		}
	}
}

func newHalfopenKeyedWorkload(config breakerConfig, keyCount int) workload {
	keyed := check.Must(halfopen.NewKeyed(append(config.toOptions(), halfopen.MaxKeys(keyCount))...))
	return newPopulatedWorkload(keyCount, func(keys keySequence, n int) (admittedCount int) {
		for key, offset := keys.getNextKey(keys.pickRandomOffset()); n > 0; n-- {
			if permit, err := keyed.TryAcquire(key); err == nil {
				permit.Record(halfopen.Success)
				admittedCount++
			}
			key, offset = keys.getNextKey(offset)
		}
		return admittedCount
	})
}

func newFailsafeKeyedWorkload(config breakerConfig, keyCount int) workload {
	var breakers sync.Map
	return newPopulatedWorkload(keyCount, func(keys keySequence, n int) (admittedCount int) {
		for key, offset := keys.getNextKey(keys.pickRandomOffset()); n > 0; n-- {
			found, ok := breakers.Load(key)
			if !ok {
				found, _ = breakers.LoadOrStore(key, newFailsafe(config))
			}
			if breaker := found.(circuitbreaker.CircuitBreaker[int]); breaker.TryAcquirePermit() {
				breaker.RecordSuccess()
				admittedCount++
			}
			key, offset = keys.getNextKey(offset)
		}
		return admittedCount
	})
}

// newPopulatedWorkload creates the breaker of every key before the measurement.
func newPopulatedWorkload(keyCount int, makeCalls func(keys keySequence, n int) int) workload {
	makeCalls(newKeySequence(keyCount), keyCount)
	// A second permutation, so that the breakers are not read in allocation order.
	keys := newKeySequence(keyCount)
	return workload{run: func(n int) bool { return makeCalls(keys, n) == n }}
}
