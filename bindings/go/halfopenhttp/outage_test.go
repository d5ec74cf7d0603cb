package halfopenhttp

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
	"halfopen.dev/go/internal/fixture"
)

func TestRetryBudgetBoundsLoadOnFailingDependency(t *testing.T) {
	const callCount = 2000
	var sequence atomic.Uint64
	measureLoad := func(options ...halfopen.Option) float64 {
		server := startServer(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(generateStatus(sequence.Add(1))) })
		// The manual clock keeps retry_floor from being replenished on a slow machine.
		options = append(options, halfopen.Clock(new(halfopen.ManualClock)), halfopen.Attempts(4), halfopen.Set("failure_rate", "off"))
		client := newClient(t, fixture.NewPolicy(options...))
		for range callCount {
			sendRequest(t, client, newGetRequest(server.URL))
		}
		return float64(server.requestCount.Load()) / callCount
	}
	unbudgetedLoad, budgetedLoad := measureLoad(halfopen.Set("retry_budget", "off")), measureLoad()
	t.Logf("load: %.3fx with no budget, %.3fx with the default", unbudgetedLoad, budgetedLoad)
	if unbudgetedLoad < 2.85 || unbudgetedLoad > 3.05 || budgetedLoad < 1.05 || budgetedLoad > 1.15 {
		t.Error("expected a load of 2.85x to 3.05x with no budget, and 1.05x to 1.15x with the default")
	}
}

// generateStatus deterministically returns 500 for 80% of seeds.
func generateStatus(seed uint64) int {
	if rand.New(rand.NewPCG(seed, 7)).Float64() < 0.8 {
		return 500
	}
	return 200
}

func TestBlockedDependencyFillsOnlyItsOwnBulkhead(t *testing.T) {
	blockedServer, healthyServer := startServer(t, blockUntilCancelled), startServer(t, newStatusHandler(200))
	policy := fixture.NewPolicy(halfopen.Bulkhead(4), halfopen.Timeout(time.Hour))
	blockedClient, healthyClient := newClient(t, policy), newClient(t, fixture.NewPolicy(halfopen.Bulkhead(4)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range 4 {
		go blockedClient.Do(newGetRequest(blockedServer.URL).WithContext(ctx))
	}
	check.WaitUntil(t, "the server has 4 requests", func() bool { return blockedServer.requestCount.Load() == 4 })

	for range 30 {
		stopped := requireStoppedError(t, blockedClient, newGetRequest(blockedServer.URL))
		check.Equal(t, stopped.Guard, halfopen.GuardBulkhead)
		check.Equal(t, stopped.NeverSent, true)
		check.Equal(t, fetchStatus(t, healthyClient, newGetRequest(healthyServer.URL)), 200)
	}
	cancel()
	check.WaitUntil(t, "all slots are released", func() bool { return policy.Snapshot().BulkheadActive == 0 })
	check.Equal(t, blockedServer.requestCount.Load(), 4)
	check.Equal(t, fixture.GetTotals(policy), halfopen.Totals{Ignored: 4})
}

func TestStatus404DoesNotTripAndClosesBreakerAfterOutage(t *testing.T) {
	var status atomic.Int64
	server := startServer(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	var clock halfopen.ManualClock
	policy := fixture.NewPolicy(halfopen.Clock(&clock), halfopen.Attempts(1))
	client := newClient(t, policy)

	status.Store(404)
	for range 100 {
		check.Equal(t, fetchStatus(t, client, newGetRequest(server.URL)), 404)
	}
	check.Equal(t, fixture.GetTotals(policy), halfopen.Totals{Successes: 100})

	status.Store(503)
	for range 100 {
		check.Equal(t, fetchStatus(t, client, newGetRequest(server.URL)), 503)
	}
	stopped := requireStoppedError(t, client, newGetRequest(server.URL))
	check.Equal(t, stopped.Guard, halfopen.GuardBreaker)

	status.Store(404)
	clock.Advance(stopped.RetryAfter)
	check.Equal(t, fetchStatus(t, client, newGetRequest(server.URL)), 404)
	check.Equal(t, policy.Breaker().State(), halfopen.StateClosed)
}

func TestThreeTiersDoNotMultiplyAttempts(t *testing.T) {
	lastTier := startServer(t, newStatusHandler(500))
	startTier := func(downstreamURL string) string {
		client := newClient(t, fixture.NewPolicy())
		return startServer(t, Shed(fixture.NewPolicy(), nil)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if response, err := client.Do(newGetRequest(downstreamURL).WithContext(r.Context())); err == nil {
				response.Body.Close()
			}
			http.Error(w, "the downstream call failed", http.StatusBadGateway)
		})).ServeHTTP).URL
	}
	response, _ := sendRequest(t, newClient(t, fixture.NewPolicy()), newGetRequest(startTier(startTier(lastTier.URL))))
	check.Equal(t, lastTier.requestCount.Load(), 3)
	check.Equal(t, Stopped(response).Retried, true)
	check.Equal(t, Stopped(response).Attempts, 1)
}
