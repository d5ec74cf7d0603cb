package halfopen

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"halfopen.dev/go/internal/check"
)

func TestKeysAreIsolated(t *testing.T) {
	k := check.Must(NewKeyed(ConsecutiveFailures(1), OpenFor(time.Hour)))
	var received []Notice
	k.OnEvent(func(notice Notice) { received = append(received, notice) })
	keys := []string{"acme", "", " ", "acme\x00", "\xff", strings.Repeat("k", 1<<20)}
	for _, key := range keys {
		_, found := k.State(key)
		check.Equal(t, found, false)
		check.Equal(t, k.Do(t.Context(), key, returnError), errDown)
		rejected := check.ErrorAs[*RejectedError](t, k.Do(t.Context(), key, returnNil))
		check.Equal(t, rejected.RetryAfter().Round(10*time.Minute), time.Hour)
		check.Equal(t, fmt.Sprint(k.State(key)), "open true")
	}
	check.Equal(t, check.Must(CallKeyed(t.Context(), k, "globex", func(context.Context) (int, error) { return 7, nil })), 7)
	check.Equal(t, len(received), len(keys))
	check.Equal(t, received[0].String(), `key "acme": `+received[0].Event.String())
	check.Equal(t, k.Snapshot(), KeyedSnapshot{Keys: 7, OpenKeys: 6, Totals: Totals{Successes: 1, Failures: 6, RejectedOpen: 6, Transitions: 6}})
}

func TestKeyControlAndOverflowAtMaxKeys(t *testing.T) {
	k := check.Must(NewKeyed(MaxKeys(1), ConsecutiveFailures(1)))
	var lastNotice Notice
	k.OnEvent(func(notice Notice) { lastNotice = notice })
	for expected, control := range map[State]func(string) error{
		StateOpen: func(key string) error { return k.Trip(key, time.Hour) }, StateForcedOpen: k.ForceOpen, StateForcedClosed: k.ForceClosed,
	} {
		check.NoError(t, control("acme"))
		check.Equal(t, lastNotice.To, expected)
		check.Equal(t, control("globex"), ErrTooManyKeys)
		k.Reset("acme")
		check.Equal(t, lastNotice.To, StateClosed)
	}
	k.Do(t.Context(), "globex", returnError)
	check.Equal(t, lastNotice.Source, SourceOverflow)
}

func TestPolicyKeysSupportEventsAndControl(t *testing.T) {
	p := newPolicy(ConsecutiveFailures(1), OpenFor(time.Hour))
	var openedKey string
	p.Keys().OnEvent(func(notice Notice) { openedKey = notice.Key })
	p.Do(t.Context(), returnError, WithKey("acme"))
	check.Equal(t, openedKey, "acme")
	requireStoppedError(t, p.Do(t.Context(), returnNil, WithKey("acme")), GuardBreaker)
	check.NoError(t, p.Do(t.Context(), returnNil, WithKey("globex")))
	p.Keys().Reset("acme")
	check.NoError(t, p.Do(t.Context(), returnNil, WithKey("acme")))
}

func TestKeyedPermitRecordsOnceAndKeepsBreakerAlive(t *testing.T) {
	k := check.Must(NewKeyed())
	permit := check.Must(k.TryAcquire("acme"))
	permit.Record(99)
	permit.Done(errDown)
	permit.Record(Success)
	check.Equal(t, catchPanic(func() { k.Do(t.Context(), "acme", func(context.Context) error { panic("test") }) }), "test")
	check.Equal(t, k.Snapshot().Totals, Totals{Failures: 2})

	permit, weakOwner := check.Must(k.TryAcquire("acme")), weak.Make(k.dispatcher.owner)
	runtime.GC()
	check.Equal(t, weakOwner.Value() != nil, true)
	permit.Record(Success)
	runtime.GC()
	check.Equal(t, weakOwner.Value(), nil)

	(*KeyedPermit)(nil).Done(nil)
	new(KeyedPermit).Record(Success)
	_, err := new(KeyedBreaker).TryAcquire("acme")
	check.Contains(t, err.Error(), "NewKeyed")
}

// Each random operation sequence runs on two keyed breakers, one with its fast paths disabled.
func TestKeyFastPathMatchesSlowPath(t *testing.T) {
	disableTimers(t, func(time.Duration) {})
	settings := [][]Option{
		{WindowCalls(4)},
		{Window(time.Second), MinCalls(3)},
		{ConsecutiveFailures(2), Probes(2)},
		{WindowCalls(4), SlowRate(50 * Percent), SlowAfter(100 * time.Millisecond)},
		{WindowCalls(4), ParentKeys(3)},
	}
	fastPathCount, evictionCount := 0, uint64(0)
	for seed := range check.SelectCount(40, 4000) {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		var clock ManualClock
		pickOptions := func() []Option {
			return append(settings[random.IntN(len(settings))], MaxKeys(3), KeyIdle(time.Second), OpenFor(time.Second))
		}
		options := append(pickOptions(), Clock(&clock))
		cached, uncached := check.Must(NewKeyed(options...)), check.Must(NewKeyed(options...))
		var pendingPermits [][2]*KeyedPermit
		for step := range 1000 {
			key := fmt.Sprint((step/100 + random.IntN(3)) % 5)
			uncached.fastPaths.expireFastPaths()
			switch sample := random.IntN(200); {
			case sample < 90:
				cachedPermit, err := cached.TryAcquire(key)
				uncachedPermit, expected := uncached.TryAcquire(key)
				check.Equal(t, fmt.Sprint(seed, step, err), fmt.Sprint(seed, step, expected))
				if err == nil {
					if pendingPermits = append(pendingPermits, [2]*KeyedPermit{cachedPermit, uncachedPermit}); cachedPermit.fastPath != nil {
						fastPathCount++
					}
					cached.fastPaths.refreshFastPath(key)
				}
			case sample < 190 && len(pendingPermits) > 0:
				i, outcome := random.IntN(len(pendingPermits)), Success
				if sample < 102 {
					outcome = Failure
				}
				pendingPermits[i][0].Record(outcome)
				pendingPermits[i][1].Record(outcome)
				pendingPermits = slices.Delete(pendingPermits, i, i+1)
			case sample == 199:
				options := pickOptions()
				check.NoError(t, cached.Reload(options...), uncached.Reload(options...))
			case sample >= 190:
				clock.Advance(time.Duration(random.IntN(8)) * 100 * time.Millisecond)
			}
			check.Equal(t, fmt.Sprint(seed, step, cached.Snapshot()), fmt.Sprint(seed, step, uncached.Snapshot()))
			check.Equal(t, fmt.Sprint(cached.KeySnapshot(key)), fmt.Sprint(uncached.KeySnapshot(key)))
		}
		evictionCount += cached.Snapshot().Evictions
	}
	if fastPathCount < 1000 || evictionCount < 20 {
		t.Errorf("got %d fast-path admissions and %d evictions, expected at least 1000 and 20", fastPathCount, evictionCount)
	}
}

func TestKeyFastPathExpiresAndLosesNoCount(t *testing.T) {
	k := check.Must(NewKeyed())
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 20_000 {
				k.Do(t.Context(), string(rune('a'+i%5)), returnNil)
			}
		})
	}
	group.Wait()
	check.Equal(t, k.Snapshot().Totals, Totals{Successes: 80_000})

	var path *keyFastPath
	check.WaitUntil(t, "the key has a fast path", func() bool {
		k.Do(t.Context(), "a", returnNil)
		k.fastPaths.refreshFastPath("a")
		path = k.fastPaths.findFastPath("a")
		return path != nil
	})
	check.WaitUntil(t, "the fast path expires", func() bool { return path.expired.Load() != 0 })
	runtime.KeepAlive(k)
}

func TestListKeysReturnsSnapshotsWithNonClosedKeysFirst(t *testing.T) {
	k := check.Must(NewKeyed(Clock(new(ManualClock)), ConsecutiveFailures(1)))
	check.Elements(t, k.ListKeys(10))
	check.NoError(t, k.Do(t.Context(), "closed", returnNil))
	check.Equal(t, k.Do(t.Context(), "open\x00key", returnError), errDown)

	openSnapshot, _ := k.KeySnapshot("open\x00key")
	closedSnapshot, _ := k.KeySnapshot("closed")
	check.Equal(t, openSnapshot.State, StateOpen)
	check.Elements(t, k.ListKeys(math.MaxInt), KeyEntry{"open\x00key", openSnapshot}, KeyEntry{"closed", closedSnapshot})
	check.Elements(t, k.ListKeys(1), KeyEntry{"open\x00key", openSnapshot})
	check.Elements(t, k.ListKeys(-1))
}

func TestParentCanBeReadAndControlled(t *testing.T) {
	k := check.Must(NewKeyed())
	_, found := k.GetParent()
	check.Equal(t, found, false)
	check.NoError(t, k.Reload(ParentKeys(3)))
	parent, found := k.GetParent()
	check.Equal(t, found, true)

	var received []string
	k.OnEvent(func(notice Notice) { received = append(received, fmt.Sprint("keys: ", notice.Source, notice.To)) })
	parent.OnEvent(func(event Event) { received = append(received, fmt.Sprint("parent: ", event.To)) })
	parent.ForceOpen()
	slices.Sort(received)
	check.Elements(t, received, "keys: parent forced_open", "parent: forced_open")
	check.Equal(t, parent.State(), StateForcedOpen)
	check.Equal(t, k.Snapshot().Parent, StateForcedOpen)
	check.ErrorAs[*RejectedError](t, k.Do(t.Context(), "acme", returnNil))
	parent.Reset()
	check.NoError(t, k.Do(t.Context(), "acme", returnNil))

	weakOwner := weak.Make(k.dispatcher.owner)
	runtime.GC() // Only parent keeps the native memory alive.
	check.Equal(t, weakOwner.Value() != nil, true)
	check.Equal(t, parent.State(), StateClosed)
}
