package halfopen

// #include <halfopen.h>
import "C"

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"time"
	"weak"
)

// pollInterval is the period at which a registry drains its notices. The library's file watcher
// pushes them from its own thread, outside any call from Go.
const pollInterval = 50 * time.Millisecond

// A Registry holds a service's policies by name, and aggregates their events and metrics.
//
// It stays alive while it, or any object in it, is reachable. A program may therefore keep only the
// policies, and they still follow a watched file.
type Registry struct {
	native     *C.halfopen_registry
	dispatcher *dispatcher
	classify   func(error) Outcome
	// policies maps each name to its only *Policy, so that all calls share one dispatcher.
	policies sync.Map

	mutex       sync.Mutex // Protects the fields below, the watch, and additions to policies.
	addedOwners []*owner
	pollTimer   *time.Timer // Nil until the first watch or listener.
	isClosed    bool
}

// A Load is the result of reloading a watched file.
type Load struct {
	// Version identifies the file's contents, if they were applied.
	Version string
	// Err is set if the file was rejected. The last valid settings then remain in effect.
	Err error
}

// ErrClosed is returned by Watch and the Add methods of a closed [Registry].
var ErrClosed = errors.New("halfopen: the registry is closed")

// NewRegistry creates an empty registry. It accepts [Clock] and [Classify], which apply to the
// policies that it loads from files.
func NewRegistry(options ...Option) (*Registry, error) {
	c := newConfig(options)
	if len(c.settings) > 0 {
		return nil, errors.New("halfopen: " + c.settings[0].name + ": set a registry's settings in its file, under [defaults]")
	}
	native := C.halfopen_registry_new(c.clock.getNative())
	runtime.KeepAlive(c.clock)
	// Freeing joins the watcher thread, and a cleanup should not block.
	owner := newOwner(registryBytes, func() { go C.halfopen_registry_free(native) })
	r := &Registry{native: native, dispatcher: &dispatcher{owner: owner}, classify: c.getClassifier()}
	owner.registries.Store(r, nil)
	return r, nil
}

// OpenRegistry calls [NewRegistry] and then [Registry.Load].
func OpenRegistry(path string, options ...Option) (*Registry, error) {
	r, err := NewRegistry(options...)
	if err == nil {
		err = r.Load(path)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Load applies a TOML file without blocking calls. An invalid file changes nothing, and the error
// names the file, line and setting. An existing policy is updated in place, and one that the file no
// longer names keeps its settings.
func (r *Registry) Load(path string) error {
	return r.finishLoad(callWithErrorOutput(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_load(r.native, toCString(path), errorOutput)
	}))
}

// LoadText is [Registry.Load] for the text of a file. file is the name that errors use.
func (r *Registry) LoadText(file, toml string) error {
	if strings.Contains(toml, "\x00") {
		return errors.New("halfopen: " + file + ": the text contains a NUL byte; if it is UTF-16, use Load or save it as UTF-8")
	}
	return r.finishLoad(callWithErrorOutput(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_load_text(r.native, toCString(file), toCString(toml), errorOutput)
	}))
}

// Watch loads a file, and reloads it within a second of each change, including the replacement of a
// symlink. A later error leaves the last valid settings in effect, and is passed to
// [Registry.OnLoad]. It replaces any earlier watch.
func (r *Registry) Watch(path string) error {
	return r.finishLoad(r.modifyIfOpen(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_watch(r.native, toCString(path), errorOutput)
	}, r.startPolling))
}

// finishLoad updates the Go state of each policy if err is nil, and returns err.
func (r *Registry) finishLoad(err error) error {
	if err == nil {
		for _, policy := range r.policies.Range {
			policy.(*Policy).finishReload()
		}
	}
	runtime.KeepAlive(r)
	return err
}

// Policy returns the policy with this name. Look it up once and keep it: a reload updates it in
// place, and it still works after [Registry.Close].
func (r *Registry) Policy(name string) (*Policy, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if policy, ok := r.policies.Load(name); ok {
		return policy.(*Policy), nil
	}
	var native *C.halfopen_policy
	err := callWithErrorOutput(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_policy(r.native, toCString(name), &native, errorOutput)
	})
	if err != nil {
		return nil, err
	}
	policy := wrapPolicy(native, r.dispatcher.owner, r.classify)
	r.policies.Store(name, policy)
	return policy, nil
}

// ListPolicies returns the sorted names of the loaded and added policies.
func (r *Registry) ListPolicies() []string {
	var list *C.halfopen_list
	panicOnError(C.halfopen_registry_list_policies(r.native, &list))
	runtime.KeepAlive(r)
	defer C.halfopen_list_free(list)
	return copyListNames(list)
}

// AddPolicy adds a policy that was created in code. A file that names it replaces its settings.
func (r *Registry) AddPolicy(name string, policy *Policy) error {
	return r.modifyIfOpen(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_add_policy(r.native, toCString(name), policy.native, errorOutput)
	}, func() {
		r.policies.Store(name, policy)
		r.linkLifetime(policy.dispatcher.owner)
	})
}

// AddBreaker adds a standalone breaker, for its events and metrics.
func (r *Registry) AddBreaker(name string, breaker *Breaker) error {
	return r.modifyIfOpen(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_add_breaker(r.native, toCString(name), breaker.native, errorOutput)
	}, func() { r.linkLifetime(breaker.dispatcher.owner) })
}

// AddKeyed adds a standalone keyed breaker, for its events and metrics.
func (r *Registry) AddKeyed(name string, keyed *KeyedBreaker) error {
	return r.modifyIfOpen(func(errorOutput *C.halfopen_error) C.halfopen_status {
		return C.halfopen_registry_add_keyed(r.native, toCString(name), keyed.native, errorOutput)
	}, func() { r.linkLifetime(keyed.dispatcher.owner) })
}

// linkLifetime makes the registry and added keep each other alive. The caller holds the mutex.
func (r *Registry) linkLifetime(added *owner) {
	if added != r.dispatcher.owner {
		added.registries.Store(r, nil)
		r.addedOwners = append(r.addedOwners, added)
	}
}

// modifyIfOpen runs call, and then onSuccess if it succeeded, under the mutex.
func (r *Registry) modifyIfOpen(call func(*C.halfopen_error) C.halfopen_status, onSuccess func()) error {
	err := ErrClosed
	r.runIfOpen(func() {
		if err = callWithErrorOutput(call); err == nil {
			onSuccess()
		}
	})
	return err
}

// runIfOpen runs action under the mutex, unless the registry is closed.
func (r *Registry) runIfOpen(action func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.isClosed {
		action()
	}
}

// OnEvent calls listener on every later state transition of a current or future member, until
// unsubscribe is called.
//
// Listeners run on the registry's timer goroutine, which polls every 50ms, or in [Registry.Close].
// They may call the registry. Panics and unsubscribe behave as for [Breaker.OnEvent].
func (r *Registry) OnEvent(listener func(Notice)) (unsubscribe func()) {
	return r.addListener(func(m message) {
		if m.kind == C.HALFOPEN_NOTICE_EVENT {
			invokeListener(listener, m.notice)
		}
	})
}

// OnLoad calls listener after each later reload of a watched file, in the same way as
// [Registry.OnEvent].
func (r *Registry) OnLoad(listener func(Load)) (unsubscribe func()) {
	return r.addListener(func(m message) {
		switch m.kind {
		case C.HALFOPEN_NOTICE_LOADED:
			invokeListener(listener, Load{Version: m.text})
		case C.HALFOPEN_NOTICE_REFUSED:
			invokeListener(listener, Load{Err: errors.New("halfopen: " + m.text)})
		}
	})
}

// Log writes every later event and reload to logger, until unsubscribe is called. A nil logger
// selects [slog.Default].
func (r *Registry) Log(logger *slog.Logger) (unsubscribe func()) {
	unsubscribeEvents := r.OnEvent(func(notice Notice) { notice.Log(cmp.Or(logger, slog.Default())) })
	unsubscribeLoads := r.OnLoad(func(load Load) {
		if logger := cmp.Or(logger, slog.Default()); load.Err != nil {
			logger.Error("halfopen config refused", "error", load.Err)
		} else {
			logger.Info("halfopen config loaded", "version", load.Version)
		}
	})
	return func() {
		unsubscribeEvents()
		unsubscribeLoads()
	}
}

func (r *Registry) addListener(handle func(message)) (unsubscribe func()) {
	unsubscribe = func() {}
	r.runIfOpen(func() {
		r.startPolling()
		unsubscribe = r.subscribe(handle)
	})
	return unsubscribe
}

func (r *Registry) subscribe(handle func(message)) (unsubscribe func()) {
	return r.dispatcher.subscribe(eventSource{
		subscribe: func(subscriber *C.halfopen_subscriber, id *C.halfopen_subscription) C.halfopen_status {
			return C.halfopen_registry_subscribe(r.native, subscriber, id)
		},
		unsubscribe: func(id C.halfopen_subscription) { C.halfopen_registry_unsubscribe(r.native, id) },
	}, handle)
}

// startPolling is idempotent. The caller holds the mutex.
func (r *Registry) startPolling() {
	if r.pollTimer != nil {
		return
	}
	// This is the first subscription, so the policies are updated before any OnLoad listener runs.
	r.subscribe(func(m message) {
		if m.kind == C.HALFOPEN_NOTICE_LOADED {
			r.finishLoad(nil)
		}
	})
	weakRegistry := weak.Make(r)
	r.pollTimer = time.AfterFunc(pollInterval, func() {
		if r := weakRegistry.Value(); r != nil {
			defer r.runIfOpen(func() { r.pollTimer.Reset(pollInterval) })
			r.dispatcher.drain()
		}
	})
}

// Close stops the watcher thread and the poll timer, and delivers the pending notices. Listeners
// receive nothing that happens afterwards. It always returns nil.
//
// The policies keep working with their last settings. A policy in a cluster stays in it until it is
// unreachable, or is reloaded with the cluster off.
func (r *Registry) Close() error {
	r.mutex.Lock()
	C.halfopen_registry_watch(r.native, nil, nil)
	for _, added := range r.addedOwners {
		added.registries.Delete(r)
	}
	r.isClosed, r.addedOwners = true, nil
	pollTimer := r.pollTimer
	r.mutex.Unlock()
	if pollTimer != nil {
		pollTimer.Stop()
		r.dispatcher.endSubscriptions()
		r.dispatcher.drain()
	}
	return nil
}
