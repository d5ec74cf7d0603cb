package halfopenhttp

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	halfopen "halfopen.dev/go"
)

// An attemptTrace records the progress of one attempt.
type attemptTrace struct {
	connectionRequested, connected atomic.Bool
	body                           trackedBody
}

func (t *attemptTrace) instrumentRequest(request *http.Request) *http.Request {
	request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { t.connectionRequested.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { t.connected.Store(true) },
	}))
	// A body with GetBody is usually in memory, and net/http sends it sooner if it is not wrapped.
	if hasBody(request) && request.GetBody == nil {
		t.body.ReadCloser, request.Body = request.Body, &t.body
	}
	return request
}

// refineVerdict refines defaultVerdict for the error that base returned for request.
func (t *attemptTrace) refineVerdict(defaultVerdict halfopen.Verdict, base http.RoundTripper, request *http.Request, err error) halfopen.Verdict {
	connectionRequested, connected := t.connectionRequested.Load(), t.connected.Load()
	switch {
	case defaultVerdict != halfopen.VerdictFailure && defaultVerdict != halfopen.VerdictTimeout:
		return defaultVerdict
	case defaultVerdict == halfopen.VerdictFailure && (t.body.readFailed.Load() ||
		!connectionRequested && !connected && requestsConnection(base, request, err)):
		// An invalid request, such as one with a newline in a header, must not trip the breaker.
		return halfopen.VerdictIgnored
	case connectionRequested && !connected:
		// A dial error is not sufficient: net/http may have sent the request on an idle connection,
		// and dialled after that broke. Only a request that never had a connection was never sent.
		return halfopen.VerdictUnreachable
	default:
		return defaultVerdict
	}
}

// requestsConnection reports whether base is known to call GetConn for every valid request. That
// holds for an *http.Transport, except with a scheme that was added by RegisterProtocol.
func requestsConnection(base http.RoundTripper, request *http.Request, err error) bool {
	_, isStandard := base.(*http.Transport)
	return isStandard && (request.URL == nil || request.URL.Scheme == "http" || request.URL.Scheme == "https" ||
		strings.HasPrefix(err.Error(), "unsupported protocol scheme"))
}

// A trackedBody is a request body that records a read error which Close did not cause.
type trackedBody struct {
	io.ReadCloser
	closed, readFailed atomic.Bool
}

func (b *trackedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err != nil && err != io.EOF && !b.closed.Load() {
		b.readFailed.Store(true)
	}
	return n, err
}

func (b *trackedBody) Close() error {
	b.closed.Store(true)
	return b.ReadCloser.Close()
}
