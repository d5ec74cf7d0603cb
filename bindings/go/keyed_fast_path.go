package halfopen

// The most frequently used keys have a fast path, as a breaker does. halfopen.h specifies the
// protocol at halfopen_keyed_shortcut. The cache has a fixed size, and other keys use the slow path.

// #include <halfopen.h>
// #cgo noescape halfopen_keyed_find_shortcut
// #cgo nocallback halfopen_keyed_find_shortcut
import "C"

import (
	"hash/maphash"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// A key's hash selects two of keySlotCount slots, and its fast path is in one of them.
	keySlotCount = 256
	// A fast path stores a copy of its key, so a key above maxCachedKeyLength bytes gets none.
	maxCachedKeyLength = 256
	// One slow-path call in keyRefreshInterval requests a fast path, which amortizes its timer.
	keyRefreshInterval = 256
)

type keyFastPath struct {
	key        string
	conditions [3]struct {
		word  *atomic.Uint64
		value uint64
	}
	expired                        atomic.Uint64
	arrivalCounter, successCounter *atomic.Uint64
	permit                         C.halfopen_keyed_permit
}

// loadStaleBits returns nonzero if the fast path has expired, or one of its conditions is false.
func (p *keyFastPath) loadStaleBits() uint64 {
	c := &p.conditions
	return (c[0].word.Load() ^ c[0].value) | (c[1].word.Load() ^ c[1].value) | (c[2].word.Load() ^ c[2].value) | p.expired.Load()
}

// A keyFastPathCache is a field of KeyedBreaker, so a pointer to it keeps the native memory alive.
type keyFastPathCache struct {
	seed maphash.Seed
	// fingerprints holds hash bits of each slot's key, so that a miss reads no other key's entry.
	fingerprints [keySlotCount]atomic.Uint32
	slots        [keySlotCount]atomic.Pointer[keyFastPath]
	native       *C.halfopen_keyed
}

func (c *keyFastPathCache) hashKey(key string) (firstSlot, secondSlot uint64, fingerprint uint32) {
	if c.seed == (maphash.Seed{}) { // A zero KeyedBreaker, for which the slow path returns an error.
		return 0, 0, 0
	}
	hash := maphash.Comparable(c.seed, key)
	return hash % keySlotCount, hash / keySlotCount % keySlotCount, uint32(hash >> 32)
}

func (c *keyFastPathCache) findFastPath(key string) *keyFastPath {
	slot, secondSlot, fingerprint := c.hashKey(key)
	if c.fingerprints[slot].Load() != fingerprint {
		if slot = secondSlot; c.fingerprints[slot].Load() != fingerprint {
			return nil
		}
	}
	if path := c.slots[slot].Load(); path != nil && path.key == key {
		return path
	}
	return nil
}

// findSlot returns the slot of key, or else a free slot. It never evicts an unexpired entry.
func (c *keyFastPathCache) findSlot(key string) (slot uint64, fingerprint uint32, found bool) {
	firstSlot, secondSlot, fingerprint := c.hashKey(key)
	for _, slot := range [...]uint64{firstSlot, secondSlot} {
		if c.fingerprints[slot].Load() == fingerprint {
			return slot, fingerprint, true
		}
	}
	for _, slot := range [...]uint64{firstSlot, secondSlot} {
		if path := c.slots[slot].Load(); path == nil || path.expired.Load() != 0 {
			return slot, fingerprint, true
		}
	}
	return 0, 0, false
}

// expireFastPaths must follow a reload, which may add a parent that the conditions do not cover.
func (c *keyFastPathCache) expireFastPaths() {
	for slot := range c.slots {
		if path := c.slots[slot].Load(); path != nil {
			path.expired.Store(1)
		}
	}
}

func (c *keyFastPathCache) maybeRefreshFastPath(key string) {
	if rand.Uint32()%keyRefreshInterval == 0 && len(key) <= maxCachedKeyLength {
		c.refreshFastPath(key)
	}
}

func (c *keyFastPathCache) refreshFastPath(key string) {
	defer runtime.KeepAlive(c)
	slot, fingerprint, found := c.findSlot(key)
	if !found {
		return
	}
	start := time.Now()
	native := C.halfopen_keyed_shortcut{size: C.sizeof_halfopen_keyed_shortcut}
	if C.halfopen_keyed_find_shortcut(c.native, borrowBytes(key), C.size_t(len(key)), &native) != C.HALFOPEN_OK {
		return
	}
	path := &keyFastPath{
		key:            strings.Clone(key),
		arrivalCounter: asAtomic(native.on_arrival),
		successCounter: asAtomic(native.on_success),
		permit:         native.permit,
	}
	for i, condition := range native.conditions {
		path.conditions[i].word, path.conditions[i].value = asAtomic(condition.word), uint64(condition.value)
	}
	if remaining := toDuration(native.holds_for_ns) - time.Since(start); remaining > 0 {
		startTimer(remaining, func() { path.expired.Store(1) })
		c.slots[slot].Store(path)
		c.fingerprints[slot].Store(fingerprint)
	}
}
