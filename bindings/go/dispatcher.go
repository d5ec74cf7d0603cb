package halfopen

// The library never calls back into Go. It pushes events, config loads and bulkhead wakeups to a
// queue, and Go drains the queue after each native call that can push to it.

// #include <halfopen.h>
// #cgo noescape halfopen_queue_pop
// #cgo nocallback halfopen_queue_pop
import "C"

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A dispatcher delivers the notices of one breaker, keyed breaker, policy or registry. A policy
// shares it with its breaker, its keys and their parent. It keeps their native memory alive.
type dispatcher struct {
	owner *owner
	queue atomic.Pointer[noticeQueue] // Nil until the first handler is added.
}

// A noticeQueue is a native queue, and the handler of each token that its notices can carry.
type noticeQueue struct {
	native  *C.halfopen_queue
	pending *atomic.Uint64 // Nonzero while the queue is not empty.

	mutex     sync.Mutex
	handlers  map[C.uint64_t]func(message)
	lastToken C.uint64_t
	// subscriptions holds the function that ends each native subscription.
	subscriptions map[C.uint64_t]func()
}

// A message is a decoded halfopen_notice.
type message struct {
	kind   C.halfopen_notice_kind
	notice Notice // Set for HALFOPEN_NOTICE_EVENT.
	text   string // Set for HALFOPEN_NOTICE_LOADED and HALFOPEN_NOTICE_REFUSED.
}

// An eventSource is the subscribe and unsubscribe functions of one native handle.
type eventSource struct {
	subscribe   func(*C.halfopen_subscriber, *C.halfopen_subscription) C.halfopen_status
	unsubscribe func(C.halfopen_subscription)
}

// finishCall takes the status of a native call that can push notices, delivers them, and returns
// the status. It must stay inlinable. Only a call that failed can have a nil dispatcher.
func (d *dispatcher) finishCall(status C.halfopen_status) C.halfopen_status {
	if status >= 0 && d.queue.Load() != nil {
		d.drain()
	}
	return status
}

// drain runs the handler of every queued notice, on this goroutine.
func (d *dispatcher) drain() {
	for queue := d.queue.Load(); queue != nil && queue.pending.Load() != 0; {
		queue.dispatchNext()
	}
	runtime.KeepAlive(d)
}

// subscribe passes every later notice of source to handle, until unsubscribe is called.
func (d *dispatcher) subscribe(source eventSource, handle func(message)) (unsubscribe func()) {
	if d == nil {
		panicOnError(C.HALFOPEN_ERROR_NULL)
	}
	queue := d.getOrCreateQueue()
	token := queue.addHandler(handle)
	subscriber := C.halfopen_subscriber{size: C.sizeof_halfopen_subscriber, queue: queue.native, token: token}
	var subscription C.halfopen_subscription
	panicOnError(source.subscribe(&subscriber, &subscription))
	endSubscription := func() {
		source.unsubscribe(subscription)
		runtime.KeepAlive(d)
	}
	queue.mutex.Lock()
	defer queue.mutex.Unlock()
	queue.subscriptions[token] = endSubscription
	return func() {
		endSubscription()
		queue.removeHandler(token)
	}
}

// endSubscriptions stops new notices. The handlers remain, so drain delivers the queued ones.
func (d *dispatcher) endSubscriptions() {
	queue := d.getOrCreateQueue()
	queue.mutex.Lock()
	defer queue.mutex.Unlock()
	for _, endSubscription := range queue.subscriptions {
		endSubscription()
	}
}

func (d *dispatcher) getOrCreateQueue() *noticeQueue {
	if d.queue.Load() == nil {
		d.queue.CompareAndSwap(nil, newNoticeQueue())
	}
	return d.queue.Load()
}

func newNoticeQueue() *noticeQueue {
	native := C.halfopen_queue_new()
	queue := &noticeQueue{
		native:        native,
		pending:       asAtomic(C.halfopen_queue_get_pending(native)),
		handlers:      map[C.uint64_t]func(message){},
		subscriptions: map[C.uint64_t]func(){},
	}
	runtime.AddCleanup(queue, func(native *C.halfopen_queue) { C.halfopen_queue_free(native) }, native)
	return queue
}

func (q *noticeQueue) addHandler(handle func(message)) (token C.uint64_t) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.lastToken++
	q.handlers[q.lastToken] = handle
	return q.lastToken
}

func (q *noticeQueue) removeHandler(token C.uint64_t) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.handlers, token)
	delete(q.subscriptions, token)
}

// dispatchNext pops one notice. It discards a notice whose handler has been removed.
func (q *noticeQueue) dispatchNext() {
	native := C.halfopen_notice{size: C.sizeof_halfopen_notice}
	if C.halfopen_queue_pop(q.native, &native) != C.HALFOPEN_OK {
		return
	}
	q.mutex.Lock()
	handle := q.handlers[native.token]
	q.mutex.Unlock()
	if handle != nil {
		handle(message{native.kind, decodeNotice(&native), decodeString(native.text[:])})
	}
}

// invokeListener logs a panic in listener, so that it does not reach the caller of the breaker.
func invokeListener[T any](listener func(T), event T) {
	defer func() {
		if value := recover(); value != nil {
			slog.Error("halfopen: a listener panicked", "event", fmt.Sprint(event), "panic", value, "stack", string(debug.Stack()))
		}
	}()
	listener(event)
}
