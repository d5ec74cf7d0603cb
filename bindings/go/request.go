package halfopen

// #include <halfopen.h>
import "C"

// A Priority determines which calls are shed first as the bulkhead fills.
type Priority uint32

// The priorities. The zero value is normal.
const (
	PriorityNormal Priority = C.HALFOPEN_PRIORITY_NORMAL // Shed at [ShedNormal].
	PriorityLow    Priority = C.HALFOPEN_PRIORITY_LOW    // Shed at [ShedLow].
	PriorityHigh   Priority = C.HALFOPEN_PRIORITY_HIGH   // Never shed, and first in the queue.
)

// A RequestOption configures one call through a [Policy]. If two options set the same
// property, the later one applies.
type RequestOption struct {
	// A struct instead of a closure, so that passing an option does not allocate.
	field    requestField
	value    uint32
	key      string
	classify func(error, Verdict) Verdict
}

type requestField uint32

const (
	flagsField requestField = iota + 1
	priorityField
	keyField
)

// WithIdempotent declares whether the call is safe to repeat. Only an idempotent call is retried.
func WithIdempotent(idempotent bool) RequestOption {
	if idempotent {
		return RequestOption{field: flagsField, value: C.HALFOPEN_IDEMPOTENT}
	}
	return RequestOption{field: flagsField}
}

// WithPriority sets the call's priority.
func WithPriority(priority Priority) RequestOption {
	return RequestOption{field: priorityField, value: uint32(priority)}
}

// WithKey routes the call to the breaker of key in [Policy.Keys]. All keys share the other
// defences. An empty key means no key.
func WithKey(key string) RequestOption { return RequestOption{field: keyField, key: key} }

// WithClassifier overrides the verdict for an attempt's error. classify is not called for a nil
// error. With several classifiers, each receives the verdict of the previous one.
func WithClassifier(classify func(err error, defaultVerdict Verdict) Verdict) RequestOption {
	return RequestOption{classify: classify}
}

// A request holds the merged options of one call.
type request struct {
	flags    uint32
	priority Priority
	key      string
	classify func(error, Verdict) Verdict
}

func (r *request) applyOptions(options []RequestOption) {
	for i := range options {
		switch option := &options[i]; {
		case option.field == flagsField:
			r.flags = option.value
		case option.field == priorityField:
			r.priority = Priority(option.value)
		case option.field == keyField:
			r.key = option.key
		case option.classify != nil && r.classify == nil:
			r.classify = option.classify
		case option.classify != nil:
			previous, next := r.classify, option.classify
			r.classify = func(err error, defaultVerdict Verdict) Verdict { return next(err, previous(err, defaultVerdict)) }
		}
	}
}

// inboundOption marks a request that a server received.
var inboundOption = RequestOption{field: flagsField, value: C.HALFOPEN_INBOUND}
