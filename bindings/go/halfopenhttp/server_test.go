package halfopenhttp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
	"halfopen.dev/go/internal/fixture"
)

func TestLowPriorityIsShedFirstAndDoesNotTripClientBreaker(t *testing.T) {
	inbound := fixture.NewPolicy(halfopen.Bulkhead(2), halfopen.ShedLow(50*halfopen.Percent))
	server := startServer(t, Shed(inbound, func(r *http.Request) halfopen.Priority {
		if r.URL.Path == "/ads" {
			return halfopen.PriorityLow
		}
		return halfopen.PriorityNormal
	})(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hang" {
			blockUntilCancelled(w, r)
		}
	})).ServeHTTP)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go server.Client().Do(newGetRequest(server.URL + "/hang").WithContext(ctx))
	check.WaitUntil(t, "the blocked request holds a slot", func() bool { return inbound.Snapshot().BulkheadActive == 1 })

	client := newClient(t, fixture.NewPolicy(halfopen.Attempts(1), halfopen.ConsecutiveFailures(1)))
	for range 5 {
		response, _ := sendRequest(t, client, newGetRequest(server.URL+"/ads"))
		check.Equal(t, response.StatusCode, 503)
		check.Equal(t, response.Header.Get("Retry-After"), "1")
	}
	check.Equal(t, fetchStatus(t, client, newPostRequest(server.URL+"/pay")), 200)
	check.Equal(t, inbound.Snapshot().Stopped(halfopen.GuardShedding), 5)
}

func TestRetriedHeaderIsSetOnlyOnFailureAfterRetries(t *testing.T) {
	outbound := fixture.NewPolicy()
	for _, testCase := range []struct {
		isIdempotent   bool
		status         int
		expectedHeader string
	}{{true, 500, "1"}, {true, 200, ""}, {true, 404, ""}, {false, 500, ""}} {
		server := startServer(t, Shed(fixture.NewPolicy(), nil)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			outbound.Do(r.Context(), func(context.Context) error { return errors.New("down") }, halfopen.WithIdempotent(testCase.isIdempotent))
			w.WriteHeader(testCase.status)
		})).ServeHTTP)
		response, _ := sendRequest(t, server.Client(), newGetRequest(server.URL))
		check.Equal(t, response.Header.Get(halfopen.RetriedHeader), testCase.expectedHeader)
	}
}

func TestPanickingHandlerReleasesItsSlot(t *testing.T) {
	inbound := fixture.NewPolicy()
	server := startServer(t, Shed(inbound, nil)(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })).ServeHTTP)
	_, err := server.Client().Get(server.URL)
	check.Equal(t, err != nil, true)
	check.Equal(t, inbound.Snapshot().BulkheadActive, 0)
}

func TestUpgradePassesThroughTransportAndMiddleware(t *testing.T) {
	server := startServer(t, Shed(fixture.NewPolicy(), nil)(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := w.(http.Hijacker).Hijack()
		defer check.Must(conn, err).Close()
		io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		io.CopyN(conn, conn, 4)
	})).ServeHTTP)
	request := newGetRequest(server.URL)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"echo"}}
	conn := check.Must(newClient(t, fixture.NewPolicy()).Do(request)).Body.(io.ReadWriteCloser)
	defer conn.Close()
	io.WriteString(conn, "ping")
	check.Equal(t, string(check.Must(io.ReadAll(conn))), "ping")
}

func TestCloseNotifyReportsClientDisconnect(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	notified := make(chan bool)
	server := startServer(t, Shed(fixture.NewPolicy(), nil)(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		//lint:ignore SA1019 The middleware must keep supporting this deprecated interface.
		disconnected := w.(http.CloseNotifier).CloseNotify()
		cancel()
		notified <- <-disconnected
	})).ServeHTTP)
	go server.Client().Do(newGetRequest(server.URL).WithContext(ctx))
	check.Equal(t, <-notified, true)
}

func TestMetricsHandlerServesPrometheusText(t *testing.T) {
	registry := check.Must(halfopen.NewRegistry())
	check.NoError(t, registry.LoadText("test.toml", "[policies.fraud]"))
	server := startServer(t, Metrics(registry).ServeHTTP)
	response, body := sendRequest(t, server.Client(), newGetRequest(server.URL))
	check.Equal(t, strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain; version=0.0.4"), true)
	check.Contains(t, body, `halfopen_breaker_state{name="fraud",state="closed"} 1`)
}
