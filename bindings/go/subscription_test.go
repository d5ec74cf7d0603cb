package halfopen

import (
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"halfopen.dev/go/internal/check"
)

func TestEventAllocatesOnlyItsText(t *testing.T) {
	breaker := newPolicy().Breaker()
	breaker.OnEvent(func(Event) {})
	check.Equal(t, testing.AllocsPerRun(100, func() {
		breaker.ForceOpen()
		breaker.Reset()
	}), 2)
}

func TestUnsubscribeRemovesOnlyItsListener(t *testing.T) {
	p := newPolicy()
	var received []string
	unsubscribeBreaker := p.Breaker().OnEvent(func(Event) { received = append(received, "breaker") })
	unsubscribeKeys := p.Keys().OnEvent(func(Notice) { received = append(received, "keys") })
	unsubscribeLast := p.Breaker().OnEvent(func(Event) { received = append(received, "last") })
	p.Breaker().ForceOpen()
	check.NoError(t, p.Keys().ForceOpen("acme"))
	check.Elements(t, received, "breaker", "last", "keys")

	received = nil
	unsubscribeBreaker()
	unsubscribeBreaker()
	unsubscribeKeys()
	p.Breaker().Reset()
	p.Keys().Reset("acme")
	check.Elements(t, received, "last")
	unsubscribeLast()
	check.Equal(t, countHandlers(p.dispatcher), 0)
}

func TestUnsubscribeEndsNativeSubscription(t *testing.T) {
	r, b := check.Must(NewRegistry()), newBreaker()
	defer r.Close()
	check.NoError(t, r.AddBreaker("b", b))
	unsubscribe := r.subscribe(func(message) {}) // Starts no timer, so nothing drains the queue.
	b.ForceOpen()
	check.Equal(t, hasQueuedNotices(r.dispatcher), true)
	r.dispatcher.drain()
	unsubscribe()
	b.Reset()
	check.Equal(t, hasQueuedNotices(r.dispatcher), false)
}

func TestListenerCanUnsubscribeItselfAndLaterListener(t *testing.T) {
	b := newBreaker()
	var received []string
	var unsubscribeFirst, unsubscribeSecond func()
	unsubscribeFirst = b.OnEvent(func(Event) {
		received = append(received, "first")
		unsubscribeFirst()
		unsubscribeSecond()
	})
	unsubscribeSecond = b.OnEvent(func(Event) { received = append(received, "second") })
	b.ForceOpen()
	b.Reset()
	check.Elements(t, received, "first")
}

func TestUnsubscribeReleasesListener(t *testing.T) {
	b := newBreaker()
	lastEvent := new(Event)
	b.OnEvent(func(target *Event) func(Event) { return func(event Event) { *target = event } }(lastEvent))()
	waitUntilCollected(t, weak.Make(lastEvent))
	b.ForceOpen()
}

func TestConcurrentSubscriptionsLoseNoEvent(t *testing.T) {
	b := newBreaker()
	var eventCount atomic.Uint64
	b.OnEvent(func(Event) { eventCount.Add(1) })
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range check.SelectCount(500, 50_000) {
				unsubscribe := b.OnEvent(func(Event) {})
				b.ForceOpen()
				unsubscribe()
				b.Reset()
			}
		})
	}
	group.Wait()
	check.Equal(t, eventCount.Load(), b.Snapshot().Totals.Transitions)
	check.Equal(t, countHandlers(b.dispatcher), 1)
}

func TestRegistryListenersCanBeUnsubscribed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "halfopen.toml")
	replaceFile(t, path, "[policies.fraud]")
	r, unexpected, expected := check.Must(NewRegistry()), make(lineWriter, 10), make(chan string, 10)
	defer r.Close()
	r.OnEvent(func(Notice) { unexpected <- "event" })()
	r.OnLoad(func(Load) { unexpected <- "load" })()
	r.Log(slog.New(slog.NewTextHandler(unexpected, nil)))()
	r.OnEvent(func(Notice) { expected <- "event" })
	r.OnLoad(func(Load) { expected <- "load" })

	check.NoError(t, r.Watch(path))
	check.Must(r.Policy("fraud")).Breaker().ForceOpen()
	check.Equal(t, <-expected, "event")
	replaceFile(t, path, "[policies.fraud]\nbulkhead = 2")
	check.Equal(t, <-expected, "load")
	check.Equal(t, len(unexpected), 0)
}

func TestUnsubscribeIsSafeAfterRegistryClose(t *testing.T) {
	r := check.Must(NewRegistry())
	unsubscribe := r.OnEvent(func(Notice) {})
	check.NoError(t, r.Close())
	unsubscribe()
	r.Log(nil)()
	check.Equal(t, countHandlers(r.dispatcher), 1) // The registry's own reload handler.
}
