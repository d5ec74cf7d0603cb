package halfopen

// #include <halfopen.h>
// #cgo noescape halfopen_keyed_take_key_snapshot
// #cgo nocallback halfopen_keyed_take_key_snapshot
import "C"

import "runtime"

// State returns the state of the breaker of key, regardless of the parent's state. It returns false
// if key has no breaker.
func (k *KeyedBreaker) State(key string) (State, bool) {
	snapshot, found := k.KeySnapshot(key)
	return snapshot.State, found
}

// KeySnapshot returns the state and window of the breaker of key, or false if key has no breaker.
// Its Totals are zero, because totals are kept only for all keys together.
func (k *KeyedBreaker) KeySnapshot(key string) (Snapshot, bool) {
	defer runtime.KeepAlive(k)
	native := C.halfopen_snapshot{size: C.sizeof_halfopen_snapshot}
	status := C.halfopen_keyed_take_key_snapshot(k.native, borrowBytes(key), C.size_t(len(key)), &native)
	if panicOnError(status); status != C.HALFOPEN_OK {
		return Snapshot{}, false
	}
	return decodeSnapshot(&native), true
}

// A KeyEntry is a key and its [KeyedBreaker.KeySnapshot].
type KeyEntry struct {
	Key      string
	Snapshot Snapshot
}

// ListKeys returns at most limit of the keys that have a breaker. Keys that are not closed come
// first. A negative limit is treated as zero.
func (k *KeyedBreaker) ListKeys(limit int) []KeyEntry {
	var list *C.halfopen_list
	panicOnError(C.halfopen_keyed_list_keys(k.native, C.size_t(max(limit, 0)), &list))
	runtime.KeepAlive(k)
	defer C.halfopen_list_free(list)
	var entries []KeyEntry
	native := C.halfopen_snapshot{size: C.sizeof_halfopen_snapshot}
	for i, key := range copyListNames(list) {
		panicOnError(C.halfopen_list_get_snapshot(list, C.size_t(i), &native))
		entries = append(entries, KeyEntry{key, decodeSnapshot(&native)})
	}
	return entries
}

// A KeyedSnapshot holds the aggregate counts of all keys.
type KeyedSnapshot struct {
	// Keys counts the keys that have a breaker. OpenKeys counts those that are open, half-open or
	// forced open.
	Keys, OpenKeys uint64
	// Evictions counts the keys that were evicted for a new key.
	Evictions uint64
	// OverflowCalls counts the calls that used the overflow breaker.
	OverflowCalls uint64
	// Overflow and Parent are the states of those breakers. Parent is closed if there is no parent.
	Overflow, Parent State
	Totals           Totals
}

// Snapshot returns the aggregate counts, in time proportional to the number of keys.
func (k *KeyedBreaker) Snapshot() KeyedSnapshot {
	native := C.halfopen_keyed_snapshot{size: C.sizeof_halfopen_keyed_snapshot}
	panicOnError(C.halfopen_keyed_take_snapshot(k.native, &native))
	runtime.KeepAlive(k)
	return KeyedSnapshot{
		Keys:          uint64(native.keys),
		OpenKeys:      uint64(native.open_keys),
		Evictions:     uint64(native.evictions),
		OverflowCalls: uint64(native.overflow_calls),
		Overflow:      State(native.all.state),
		Parent:        State(native.parent),
		Totals:        decodeSnapshot(&native.all).Totals,
	}
}
