package halfopen

import (
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
	"weak"

	"halfopen.dev/go/internal/check"
)

// replaceFile replaces path with a new symlink, as Kubernetes does.
func replaceFile(t *testing.T, path, text string) {
	t.Helper()
	target := filepath.Join(t.TempDir(), "data")
	check.NoError(t, os.WriteFile(target, []byte(text), 0o600), os.Symlink(target, path+".new"), os.Rename(path+".new", path))
}

type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) {
	w <- string(line)
	return len(line), nil
}

func TestReloadPreservesStateAndPermitsAndInvalidatesFastPath(t *testing.T) {
	b := newBreaker(Clock(new(ManualClock)), ConsecutiveFailures(9))
	recordCalls(t, b, Success, 30)
	permit := requirePermit(t, b)
	check.Contains(t, b.Reload(Probes(0)).Error(), "probes")
	check.NoError(t, b.Reload(ConsecutiveFailures(1)))
	permit.Record(Failure)
	check.NoError(t, b.Reload())
	requireRejection(t, b)
	requireRejection(t, b)
	check.NoError(t, b.Reload(Enforce(false)))
	requirePermit(t, b)
}

func TestInvalidFileChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "halfopen.toml")
	_, err := OpenRegistry(path)
	check.Contains(t, err.Error(), "halfopen.toml")
	replaceFile(t, path, "\ufeff[policies.fraud]\r\nbulkhead = 7\r\n")
	r := check.Must(OpenRegistry(path, Classify(func(error) Outcome { return Success })))
	fraud := check.Must(r.Policy("fraud"))
	check.Equal(t, fraud.Do(t.Context(), returnError), errDown)

	check.Contains(t, r.LoadText("new.toml", "[policies.fraud]\nbulkhead = 8\ntimeout = \"soon\"").Error(), "new.toml:3")
	check.Contains(t, r.LoadText("new.toml", "[policies.fraud]\nbulkhead = 8\n#\x00").Error(), "NUL")
	check.Equal(t, fraud.Snapshot().BulkheadLimit, 7)
	_, err = r.Policy("fruad")
	check.Contains(t, err.Error(), `did you mean "fraud"`)
	_, err = NewRegistry(Bulkhead(1))
	check.Contains(t, err.Error(), "[defaults]")
}

func TestWatchedFileIsReloadedAndLogged(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "halfopen.toml")
	replaceFile(t, path, "[policies.fraud]\nbulkhead = 1\nbulkhead_queue = 1\nbulkhead_wait = \"1h\"")
	r, logLines := check.Must(NewRegistry()), make(lineWriter, 10)
	r.Log(slog.New(slog.NewTextHandler(logLines, nil)))
	check.NoError(t, r.Watch(path))
	fraud := check.Must(r.Policy("fraud"))
	runtime.GC() // Only the policy keeps the watch and the listeners alive.

	defer fraud.Begin(t.Context()).End()
	queued := make(chan error)
	go func() { queued <- fraud.Do(t.Context(), returnNil) }()
	check.WaitUntil(t, "the call is queued", func() bool { return fraud.Snapshot().BulkheadQueued == 1 })
	replaceFile(t, path, "[policies.fraud]\nbulkhead = 2")
	check.Contains(t, <-logLines, `INFO msg="halfopen config loaded" version=`)
	check.NoError(t, <-queued)

	replaceFile(t, path, "[policies.fraud]\nbulkhead = -1")
	check.Contains(t, <-logLines, `ERROR msg="halfopen config refused"`)
	check.Equal(t, fraud.Snapshot().BulkheadLimit, 2)
	fraud.Keys().Trip("acme", time.Minute)
	check.Contains(t, <-logLines, `WARN msg="circuit breaker changed state" name=fraud source=key key=acme from=closed to=open cause=tripped`)
}

func TestCloseDeliversPendingNoticesAndKeepsPoliciesUsable(t *testing.T) {
	r, received := check.Must(NewRegistry()), make(chan string, 10)
	r.OnEvent(func(notice Notice) { received <- notice.Name })
	b, k, p := newBreaker(), check.Must(NewKeyed()), newPolicy()
	check.NoError(t, r.AddBreaker("b", b), r.AddKeyed("k", k), r.AddPolicy("p", p), r.LoadText("", "[policies.loaded]"))
	check.Contains(t, r.AddPolicy("b", p).Error(), "taken")
	check.Equal(t, check.Must(r.Policy("p")), p)
	loadedPolicy := check.Must(r.Policy("loaded"))

	b.ForceOpen()
	check.Equal(t, <-received, "b")
	k.ForceOpen("acme")
	check.Equal(t, <-received, "k")
	check.NoError(t, r.Close(), r.Close())
	check.Equal(t, r.Watch("any.toml"), ErrClosed)
	check.Contains(t, r.PrometheusText(), `halfopen_breaker_state{name="b",state="forced_open"} 1`)

	p.Breaker().ForceOpen()
	r.dispatcher.drain()
	runtime.GC()
	check.NoError(t, loadedPolicy.Do(t.Context(), returnNil))
	check.Equal(t, len(received), 0)

	r = check.Must(NewRegistry())
	r.OnEvent(func(notice Notice) { r.Close(); received <- notice.Name })
	check.NoError(t, r.AddBreaker("last", b))
	b.Reset()
	r.Close()
	check.Equal(t, <-received, "last")
}

func TestRegistryIsAliveExactlyWhileMemberIsReachable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "halfopen.toml")
	replaceFile(t, path, "[policies.fraud]")
	for _, getMember := range []func(*Registry) any{
		func(r *Registry) any { return check.Must(r.Policy("fraud")).Breaker() },
		func(r *Registry) any { return check.Must(r.Policy("fraud")).Keys() },
		func(r *Registry) any { b := newBreaker(); r.AddBreaker("b", b); return b },
	} {
		r := check.Must(NewRegistry())
		r.OnEvent(func(r *Registry) func(Notice) { return func(Notice) { r.Close() } }(r))
		check.NoError(t, r.Watch(path))
		member, weakRegistry := getMember(r), weak.Make(r)
		runtime.GC()
		check.Equal(t, weakRegistry.Value() != nil, true)
		runtime.KeepAlive(member)
		waitUntilCollected(t, weakRegistry)
	}
}

func TestZeroRegistryReturnsErrors(t *testing.T) {
	var r Registry
	_, err := r.Policy("fraud")
	for _, err := range []error{err, r.Load("a"), r.Watch("a"), check.Must(NewRegistry()).AddPolicy("p", new(Policy))} {
		check.Equal(t, err != nil, true)
	}
	check.NoError(t, r.Close())
}

func TestClosedRegistryHasNoTimerAndQueuesNoNotices(t *testing.T) {
	r, b := check.Must(NewRegistry()), newBreaker()
	r.OnEvent(func(Notice) {})
	check.NoError(t, r.AddBreaker("b", b), r.Close())
	time.Sleep(3 * pollInterval)
	check.Equal(t, r.pollTimer.Stop(), false)

	b.ForceOpen()
	b.Reset()
	check.Equal(t, hasQueuedNotices(r.dispatcher), false)
}

func TestListPoliciesReturnsSortedPolicyNames(t *testing.T) {
	r := check.Must(NewRegistry())
	check.Elements(t, r.ListPolicies())
	check.NoError(t,
		r.LoadText("test.toml", "[policies.search]\n[policies.fraud]"),
		r.AddPolicy("ledger", newPolicy()),
		r.AddBreaker("breaker", newBreaker()),
	)
	check.Elements(t, r.ListPolicies(), "fraud", "ledger", "search")
}
