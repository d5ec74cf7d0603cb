package halfopen

// #include <halfopen.h>
import "C"

import (
	"context"
	"fmt"
	"log/slog"
)

// A Source identifies the kind of breaker that emitted an event.
type Source uint32

// The sources.
const (
	SourceBreaker  Source = C.HALFOPEN_SOURCE_BREAKER  // A standalone breaker, or a policy's breaker.
	SourceKey      Source = C.HALFOPEN_SOURCE_KEY      // The breaker of one key.
	SourceOverflow Source = C.HALFOPEN_SOURCE_OVERFLOW // The breaker that keys share at [MaxKeys].
	SourceParent   Source = C.HALFOPEN_SOURCE_PARENT   // The parent of all keys.
)

// String returns the source's name, such as "overflow".
func (s Source) String() string { return getEnumName(C.HALFOPEN_ENUM_SOURCE, uint32(s)) }

// A Notice is an [Event], with the identity of the breaker that emitted it.
type Notice struct {
	Event
	// Name is the name of the policy or breaker in a [Registry]. It is empty for [KeyedBreaker.OnEvent].
	Name   string
	Source Source
	// Key is the key, or its first 200 bytes, if the source is [SourceKey].
	Key string
}

func decodeNotice(native *C.halfopen_notice) Notice {
	return Notice{
		Event:  decodeEvent(&native.event),
		Name:   decodeString(native.name[:]),
		Source: Source(native.source),
		Key:    decodeString(native.key[:]),
	}
}

// String formats the notice as one log line.
func (n Notice) String() string {
	subject := n.Source.String()
	if n.Source == SourceKey {
		subject += fmt.Sprintf(" %q", n.Key)
	}
	if n.Name != "" {
		subject += fmt.Sprintf(" of %q", n.Name)
	}
	return subject + ": " + n.Event.String()
}

// Log writes the notice to logger, at level Warn if the breaker is now open or forced open, and
// at level Info otherwise. To log a [Breaker]'s event, use
// Notice{Event: event, Name: "fraud"}.Log(logger).
func (n Notice) Log(logger *slog.Logger) {
	level := slog.LevelInfo
	if n.To == StateOpen || n.To == StateForcedOpen {
		level = slog.LevelWarn
	}
	attrs := []slog.Attr{slog.String("name", n.Name), slog.String("source", n.Source.String())}
	if n.Source == SourceKey {
		attrs = append(attrs, slog.String("key", n.Key))
	}
	logger.LogAttrs(context.Background(), level, "circuit breaker changed state", append(attrs,
		slog.String("from", n.From.String()), slog.String("to", n.To.String()), slog.String("cause", n.Cause.String()),
		slog.Uint64("count", n.Count), slog.Uint64("total", n.Total), slog.Duration("wait", n.Wait),
		slog.Uint64("sequence", n.Sequence))...)
}
