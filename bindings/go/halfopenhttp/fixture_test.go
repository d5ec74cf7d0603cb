package halfopenhttp

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

type countingServer struct {
	*httptest.Server
	requestCount atomic.Int64
}

func startServer(t *testing.T, handler http.HandlerFunc) *countingServer {
	server := new(countingServer)
	server.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.requestCount.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func startTLSServer(t *testing.T, useHTTP2 bool, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = useHTTP2
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // An unused connection may close during its handshake.
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// newStatusHandler responds with status and headers, which alternates names and values.
func newStatusHandler(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		io.WriteString(w, http.StatusText(status))
	}
}

func blockUntilCancelled(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func newClient(t *testing.T, policy *halfopen.Policy) *http.Client {
	client := &http.Client{Transport: &Transport{Policy: policy, Base: new(http.Transport)}}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func newGetRequest(url string) *http.Request { return check.Must(http.NewRequest("GET", url, nil)) }

func newPostRequest(url string) *http.Request {
	return check.Must(http.NewRequest("POST", url, strings.NewReader("pay 5")))
}

// sendRequest returns the response and its body.
func sendRequest(t *testing.T, client *http.Client, request *http.Request) (*http.Response, string) {
	t.Helper()
	response, err := client.Do(request)
	check.NoError(t, err)
	defer response.Body.Close()
	return response, string(check.Must(io.ReadAll(response.Body)))
}

func fetchStatus(t *testing.T, client *http.Client, request *http.Request) int {
	t.Helper()
	response, _ := sendRequest(t, client, request)
	return response.StatusCode
}

func requireStoppedError(t *testing.T, client *http.Client, request *http.Request) *halfopen.StoppedError {
	t.Helper()
	_, err := client.Do(request)
	return check.ErrorAs[*halfopen.StoppedError](t, err)
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
