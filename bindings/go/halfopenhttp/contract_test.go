package halfopenhttp

// These tests cover the behaviour of net/http that the transport relies on, over HTTP/1.1 and HTTP/2.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
	"halfopen.dev/go/internal/fixture"
)

// runWithEachProtocol runs test against an HTTP/1.1 and an HTTP/2 server, with a client factory.
func runWithEachProtocol(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *httptest.Server, func(*halfopen.Policy) *http.Client)) {
	for _, useHTTP2 := range []bool{false, true} {
		t.Run(fmt.Sprint("h2=", useHTTP2), func(t *testing.T) {
			server := startTLSServer(t, useHTTP2, handler)
			test(t, server, func(policy *halfopen.Policy) *http.Client {
				return &http.Client{Transport: &Transport{Policy: policy, Base: server.Client().Transport}}
			})
		})
	}
}

func TestInvalidRequestsAreIgnored(t *testing.T) {
	discardBody := func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) }
	runWithEachProtocol(t, discardBody, func(t *testing.T, server *httptest.Server, newPolicyClient func(*halfopen.Policy) *http.Client) {
		policy, invalidRequest, errDisk := fixture.NewPolicy(), newGetRequest(server.URL), errors.New("disk error")
		invalidRequest.Header.Set("Customer", "two\nlines")
		_, err := newPolicyClient(policy).Do(invalidRequest)
		check.Contains(t, err.Error(), "invalid header")
		_, err = newPolicyClient(policy).Post(server.URL, "text/plain", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errDisk)))
		check.Equal(t, errors.Is(err, errDisk), true)
		_, err = newPolicyClient(policy).Get(strings.Replace(server.URL, "https://127.0.0.1", "localhost", 1))
		check.Contains(t, err.Error(), `": unsupported protocol scheme`)
		check.Equal(t, fixture.GetTotals(policy), halfopen.Totals{Ignored: 3})
	})
}

func TestUploadAbortedByServerIsFailure(t *testing.T) {
	abortConnection := func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			conn.Close()
		}
		panic(http.ErrAbortHandler)
	}
	runWithEachProtocol(t, abortConnection, func(t *testing.T, server *httptest.Server, newPolicyClient func(*halfopen.Policy) *http.Client) {
		policy := fixture.NewPolicy()
		body, bodyWriter := io.Pipe()
		go func() {
			for err := error(nil); err == nil; {
				_, err = bodyWriter.Write(make([]byte, 4096))
			}
		}()
		check.Equal(t, requireStoppedError(t, newPolicyClient(policy), check.Must(http.NewRequest("POST", server.URL, body))).NeverSent, false)
		check.Equal(t, fixture.GetTotals(policy), halfopen.Totals{Failures: 1})
	})
}

func TestTimeoutIsNotReportedAsCancellation(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hang" {
			blockUntilCancelled(w, r)
		}
	}
	runWithEachProtocol(t, handler, func(t *testing.T, server *httptest.Server, newPolicyClient func(*halfopen.Policy) *http.Client) {
		sendRequest(t, server.Client(), newGetRequest(server.URL)) // Opens the connection.
		stopped := requireStoppedError(t, newPolicyClient(fixture.NewPolicy(halfopen.Timeout(20*time.Millisecond))), WithOptions(newGetRequest(server.URL+"/hang"), halfopen.WithIdempotent(false)))
		check.Equal(t, errors.Is(stopped, context.DeadlineExceeded), true)
		check.Equal(t, errors.Is(stopped, context.Canceled), false)
	})
}

func TestInformationalResponseIsNotClassified(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		newStatusHandler(503)(w, r)
	}
	runWithEachProtocol(t, handler, func(t *testing.T, server *httptest.Server, newPolicyClient func(*halfopen.Policy) *http.Client) {
		policy := fixture.NewPolicy()
		check.Equal(t, fetchStatus(t, newPolicyClient(policy), newGetRequest(server.URL)), 503)
		check.Equal(t, fixture.GetTotals(policy), halfopen.Totals{Failures: 3})
	})
}

func TestWritableBodyWithoutUpgradeKeepsContextUntilClose(t *testing.T) {
	var attemptContext context.Context
	transport := &Transport{Policy: fixture.NewPolicy(), Base: roundTripperFunc(func(r *http.Request) (*http.Response, error) {
		attemptContext = r.Context()
		return &http.Response{StatusCode: 200, Body: struct {
			io.ReadCloser
			io.Writer
		}{http.NoBody, io.Discard}}, nil
	})}
	response := check.Must(transport.RoundTrip(newGetRequest("http://127.0.0.1")))
	check.Equal(t, attemptContext.Err(), nil)
	response.Body.Close()
	check.Equal(t, attemptContext.Err(), context.Canceled)
}
