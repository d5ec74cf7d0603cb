package halfopen

// #include <halfopen.h>
import "C"

import (
	"errors"
	"hash/maphash"
	"runtime"
	"time"
)

// A KeyedBreaker holds one breaker for each key, such as a tenant, host or route. A key's breaker is
// created on its first call. Create it with [NewKeyed]. It is safe for concurrent use. Its memory is
// freed when it and its permits are unreachable.
//
// At [MaxKeys], a new key evicts an idle key. If no key is idle, it uses the shared overflow breaker.
type KeyedBreaker struct {
	fastPaths  keyFastPathCache
	native     *C.halfopen_keyed
	dispatcher *dispatcher
	classify   func(error) Outcome
}

// ErrTooManyKeys is returned by a control method if the key has no breaker, [MaxKeys] is reached,
// and no key can be evicted.
var ErrTooManyKeys = errors.New("halfopen: key limit reached: max_keys keys exist and none is evictable")

// NewKeyed creates a keyed breaker. It reports invalid settings as [New] does.
func NewKeyed(options ...Option) (*KeyedBreaker, error) {
	c := newConfig(options)
	var native *C.halfopen_keyed
	err := c.withNativeConfig(func(config *C.halfopen_config, errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_keyed_new(config, c.clock.getNative(), &native, errorOutput)
	})
	if err != nil {
		return nil, err
	}
	owner := newOwner(keyedBytes, func() { C.halfopen_keyed_free(native) })
	return wrapKeyed(native, &dispatcher{owner: owner}, c.getClassifier()), nil
}

func wrapKeyed(native *C.halfopen_keyed, dispatcher *dispatcher, classify func(error) Outcome) *KeyedBreaker {
	return &KeyedBreaker{
		fastPaths:  keyFastPathCache{seed: maphash.MakeSeed(), native: native},
		native:     native,
		dispatcher: dispatcher,
		classify:   classify,
	}
}

// Reload is [Breaker.Reload] for the breakers of all keys.
func (k *KeyedBreaker) Reload(options ...Option) error {
	return reloadSettings(options, func(config *C.halfopen_config, errorOutput *C.halfopen_error) C.halfopen_status {
		status := C.halfopen_keyed_reload(k.native, config, errorOutput)
		k.fastPaths.expireFastPaths()
		return k.dispatcher.finishCall(status)
	})
}

// Trip is [Breaker.Trip] for the breaker of key.
func (k *KeyedBreaker) Trip(key string, wait time.Duration) error {
	return k.controlKey(key, C.HALFOPEN_ORDER_TRIP, wait)
}

// ForceOpen is [Breaker.ForceOpen] for the breaker of key. The key is not evicted until it is reset.
func (k *KeyedBreaker) ForceOpen(key string) error {
	return k.controlKey(key, C.HALFOPEN_ORDER_FORCE_OPEN, 0)
}

// ForceClosed is [Breaker.ForceClosed] for the breaker of key. The key bypasses the parent, and is
// not evicted until it is reset.
func (k *KeyedBreaker) ForceClosed(key string) error {
	return k.controlKey(key, C.HALFOPEN_ORDER_FORCE_CLOSED, 0)
}

// Reset is [Breaker.Reset] for the breaker of key, if it has one.
func (k *KeyedBreaker) Reset(key string) { _ = k.controlKey(key, C.HALFOPEN_ORDER_RESET, 0) }

func (k *KeyedBreaker) controlKey(key string, command C.halfopen_order, wait time.Duration) error {
	status := k.dispatcher.finishCall(
		C.halfopen_keyed_control(k.native, borrowBytes(key), C.size_t(len(key)), command, toNanoseconds(wait)))
	runtime.KeepAlive(k)
	if status == C.HALFOPEN_ERROR_FULL {
		return ErrTooManyKeys
	}
	panicOnError(status)
	return nil
}

// GetParent returns the parent breaker, for its state, events and manual control. It returns false
// if [ParentKeys] is off.
func (k *KeyedBreaker) GetParent() (*Breaker, bool) {
	if k.native == nil {
		panicOnError(C.HALFOPEN_ERROR_NULL)
	}
	native := C.halfopen_keyed_get_parent(k.native)
	defer runtime.KeepAlive(k)
	if native == nil {
		return nil, false
	}
	return wrapBreaker(native, k.dispatcher, k.classify), true
}

// OnEvent is [Breaker.OnEvent] for the breakers of all keys, the overflow breaker and the parent. An
// eviction is not an event.
func (k *KeyedBreaker) OnEvent(listener func(Notice)) (unsubscribe func()) {
	return k.dispatcher.subscribe(eventSource{
		subscribe: func(subscriber *C.halfopen_subscriber, id *C.halfopen_subscription) C.halfopen_status {
			return C.halfopen_keyed_subscribe(k.native, subscriber, id)
		},
		unsubscribe: func(id C.halfopen_subscription) { C.halfopen_keyed_unsubscribe(k.native, id) },
	}, func(m message) { invokeListener(listener, m.notice) })
}
