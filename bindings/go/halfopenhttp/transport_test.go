package halfopenhttp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
	"halfopen.dev/go/internal/fixture"
)

func TestOnlyIdempotentRequestsAreRetriedWithFullBody(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == "POST" && string(body) != "pay 5" {
			t.Errorf("got body %q, expected %q", body, "pay 5")
		}
		newStatusHandler(503)(w, r)
	})
	withKey, withoutGetBody, withFailingGetBody := newPostRequest(server.URL), newPostRequest(server.URL), newPostRequest(server.URL)
	withKey.Header.Set("Idempotency-Key", "order-7")
	withoutGetBody.GetBody = nil
	withFailingGetBody.GetBody = func() (io.ReadCloser, error) { return nil, errors.New("the body is consumed") }
	for name, testCase := range map[string]struct {
		request       *http.Request
		expectedCount int64
	}{
		"POST":                      {newPostRequest(server.URL), 1},
		"GET":                       {newGetRequest(server.URL), 3},
		"POST with Idempotency-Key": {withKey, 3},
		"POST marked idempotent":    {WithOptions(newPostRequest(server.URL), halfopen.WithIdempotent(true)), 3},
		"GET marked non-idempotent": {WithOptions(newGetRequest(server.URL), halfopen.WithIdempotent(false)), 1},
		"body without GetBody":      {WithOptions(withoutGetBody, halfopen.WithIdempotent(true)), 1},
		"failing GetBody":           {WithOptions(withFailingGetBody, halfopen.WithIdempotent(true)), 1},
	} {
		t.Run(name, func(t *testing.T) {
			server.requestCount.Store(0)
			_, body := sendRequest(t, newClient(t, fixture.NewPolicy()), testCase.request)
			check.Equal(t, body, "Service Unavailable")
			check.Equal(t, server.requestCount.Load(), testCase.expectedCount)
		})
	}
}

func TestResponsesAreClassifiedByStatusAndHeaders(t *testing.T) {
	for name, testCase := range map[string]struct {
		handler        http.HandlerFunc
		expectedTotals halfopen.Totals
	}{
		"400":                         {newStatusHandler(400), halfopen.Totals{Successes: 1}},
		"408":                         {newStatusHandler(408), halfopen.Totals{Failures: 3}},
		"429":                         {newStatusHandler(429), halfopen.Totals{Ignored: 3}},
		"shed":                        {newStatusHandler(503, halfopen.ShedHeader, ""), halfopen.Totals{Ignored: 3}},
		"retried":                     {newStatusHandler(500, halfopen.RetriedHeader, "1"), halfopen.Totals{Failures: 1}},
		"Retry-After above retry_cap": {newStatusHandler(503, "Retry-After", "99999999999999999999"), halfopen.Totals{Failures: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			policy := fixture.NewPolicy()
			response, _ := sendRequest(t, newClient(t, policy), newGetRequest(startServer(t, testCase.handler).URL))
			check.Equal(t, fixture.GetTotals(policy), testCase.expectedTotals)
			stopped := Stopped(response)
			check.Equal(t, stopped == nil, testCase.expectedTotals.Successes == 1)
			check.Equal(t, stopped != nil && stopped.RetryAfter > time.Hour, name == "Retry-After above retry_cap")
		})
	}
}

func TestClassifyOverridesVerdictAndKeyIsolatesTenants(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Broken", r.URL.Query().Get("broken")) })
	client := &http.Client{Transport: &Transport{
		Policy: fixture.NewPolicy(halfopen.ConsecutiveFailures(1), halfopen.OpenFor(time.Hour)),
		Key:    func(r *http.Request) string { return r.URL.Path },
		Classify: func(response *http.Response, _ error, defaultVerdict halfopen.Verdict) halfopen.Verdict {
			if response.Header.Get("Broken") != "" {
				return halfopen.VerdictFailure
			}
			return defaultVerdict
		},
	}}
	sendRequest(t, client, newGetRequest(server.URL+"/acme?broken=yes"))
	check.Equal(t, requireStoppedError(t, client, newGetRequest(server.URL+"/acme")).Guard, halfopen.GuardBreaker)
	check.Equal(t, fetchStatus(t, client, newGetRequest(server.URL+"/globex")), 200)
}

type countedBody struct {
	io.ReadCloser
	openCount *atomic.Int64
}

func (b countedBody) Close() error {
	b.openCount.Add(-1)
	return b.ReadCloser.Close()
}

func TestDiscardedResponsesAreClosed(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"short": newStatusHandler(500),
		"long":  func(w http.ResponseWriter, r *http.Request) { http.Error(w, strings.Repeat("x", 1<<20), 500) },
		"unterminated": func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(500)
			w.(http.Flusher).Flush()
			blockUntilCancelled(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := startServer(t, handler)
			var openCount atomic.Int64
			transport := &Transport{Policy: fixture.NewPolicy(), Base: roundTripperFunc(func(r *http.Request) (*http.Response, error) {
				check.Equal(t, openCount.Add(1), 1)
				response := check.Must(server.Client().Transport.RoundTrip(r))
				response.Body = countedBody{response.Body, &openCount}
				return response, nil
			})}
			check.Must(transport.RoundTrip(newGetRequest(server.URL))).Body.Close()
			check.Equal(t, server.requestCount.Load(), 3)
			check.Equal(t, openCount.Load(), 0)
		})
	}
}

func TestRetryRejectedAfterBackoffReturnsLastResponse(t *testing.T) {
	policy := fixture.NewPolicy()
	request := WithOptions(newPostRequest(startServer(t, newStatusHandler(502)).URL), halfopen.WithIdempotent(true))
	var openCount atomic.Int64
	request.GetBody = func() (io.ReadCloser, error) {
		policy.Breaker().ForceOpen()
		openCount.Add(1)
		return countedBody{http.NoBody, &openCount}, nil
	}
	response, body := sendRequest(t, newClient(t, policy), request)
	check.Equal(t, body, "Bad Gateway")
	check.Equal(t, Stopped(response).Guard, halfopen.GuardBreaker)
	check.Equal(t, openCount.Load(), 0)

	// The body of a rejected request is also closed.
	request.Body = check.Must(request.GetBody())
	requireStoppedError(t, newClient(t, policy), request)
	check.Equal(t, openCount.Load(), 0)
}

func TestStreamingBodyOutlivesTimeoutAndReleasesSlot(t *testing.T) {
	const timeout = time.Second
	for _, useHTTP2 := range []bool{false, true} {
		t.Run(fmt.Sprint("h2=", useHTTP2), func(t *testing.T) {
			t.Parallel()
			server := startTLSServer(t, useHTTP2, func(w http.ResponseWriter, _ *http.Request) {
				w.(http.Flusher).Flush()
				time.Sleep(timeout + timeout/5)
				io.WriteString(w, "delayed body")
			})
			policy := fixture.NewPolicy(halfopen.Timeout(timeout))
			response := check.Must((&Transport{Policy: policy, Base: server.Client().Transport}).RoundTrip(newGetRequest(server.URL)))
			defer response.Body.Close()
			check.Equal(t, response.ProtoMajor == 2, useHTTP2)
			check.Equal(t, policy.Snapshot().BulkheadActive, 0)
			check.Equal(t, string(check.Must(io.ReadAll(response.Body))), "delayed body")
		})
	}
}

func TestAttemptAndClientTimeoutsAreFailures(t *testing.T) {
	server := startServer(t, blockUntilCancelled)
	policy := fixture.NewPolicy(halfopen.Timeout(20 * time.Millisecond))
	stopped := requireStoppedError(t, newClient(t, policy), newGetRequest(server.URL))
	check.Equal(t, stopped.Guard, halfopen.GuardTimeout)
	check.Equal(t, policy.Snapshot().Timeouts, 3)

	policy = fixture.NewPolicy()
	client := newClient(t, policy)
	client.Timeout = 200 * time.Millisecond
	_, err := client.Get(server.URL)
	check.Equal(t, errors.Is(err, context.DeadlineExceeded), true)
	check.Equal(t, fixture.GetTotals(policy), halfopen.Totals{Failures: 1})
}

var errRefused = &net.OpError{Op: "dial", Err: errors.New("refused")}

// newDialLimitedClient returns a client whose dials fail after the first maxDials.
func newDialLimitedClient(t *testing.T, maxDials int64) *http.Client {
	var dialCount atomic.Int64
	client := newClient(t, fixture.NewPolicy(halfopen.Attempts(1)))
	client.Transport.(*Transport).Base.(*http.Transport).DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
		if dialCount.Add(1) > maxDials {
			return nil, errRefused
		}
		return net.Dial(network, address)
	}
	return client
}

func TestNeverSentIsTrueOnlyWithoutConnection(t *testing.T) {
	server := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/redirect":
			newStatusHandler(303, "Location", "/", "Connection", "close")(w, r)
		}
	})
	check.Equal(t, requireStoppedError(t, newDialLimitedClient(t, 0), newPostRequest(server.URL)).NeverSent, true)
	check.Equal(t, requireStoppedError(t, newDialLimitedClient(t, 1), newPostRequest(server.URL+"/drop")).NeverSent, false)
	check.Equal(t, requireStoppedError(t, newDialLimitedClient(t, 1), newPostRequest(server.URL+"/redirect")).NeverSent, false)

	// net/http sends this request on the idle connection, which breaks, and then fails to dial.
	client, request := newDialLimitedClient(t, 1), newPostRequest(server.URL+"/drop")
	request.Header.Set("Idempotency-Key", "order-7")
	sendRequest(t, client, newGetRequest(server.URL))
	stopped := requireStoppedError(t, client, request)
	check.Equal(t, errors.Is(stopped, errRefused), true)
	check.Equal(t, stopped.NeverSent, false)

	// Without httptrace callbacks from Base, the request may have been sent.
	client.Transport.(*Transport).Base = roundTripperFunc(func(*http.Request) (*http.Response, error) { return nil, errRefused })
	check.Equal(t, requireStoppedError(t, client, newPostRequest(server.URL)).NeverSent, false)
}
