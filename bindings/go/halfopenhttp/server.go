package halfopenhttp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"

	halfopen "halfopen.dev/go"
)

// Shed returns middleware that holds a bulkhead slot of policy while the handler runs. A request that
// gets no slot receives 503 with Retry-After and [halfopen.ShedHeader]. priority may be nil.
//
// A failed response gets [halfopen.RetriedHeader] if a call under the request's context failed after
// retries, so that service tiers do not multiply their attempts.
func Shed(policy *halfopen.Policy, priority func(*http.Request) halfopen.Priority) func(http.Handler) http.Handler {
	if priority == nil {
		priority = func(*http.Request) halfopen.Priority { return halfopen.PriorityNormal }
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			err := policy.Serve(request.Context(), priority(request), func(ctx context.Context) {
				innerRequest := request.WithContext(ctx)
				// The server removes a form's temporary files only if the original request refers to them.
				defer func() { request.MultipartForm = innerRequest.MultipartForm }()
				next.ServeHTTP(&retriedHeaderWriter{w, ctx}, innerRequest)
			})
			if stopped, ok := errors.AsType[*halfopen.StoppedError](err); ok {
				w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(stopped.RetryAfter.Seconds())))
				w.Header().Set(halfopen.ShedHeader, "1")
				http.Error(w, "overloaded: try again later", http.StatusServiceUnavailable)
			} else if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
}

// A retriedHeaderWriter sets RetriedHeader. It forwards the optional interfaces that handlers assert.
type retriedHeaderWriter struct {
	http.ResponseWriter
	ctx context.Context
}

func (w *retriedHeaderWriter) WriteHeader(status int) {
	if halfopen.Retried(w.ctx) {
		verdict := halfopen.HTTPVerdict(status, w.Header().Values)
		if verdict != halfopen.VerdictSuccess && verdict != halfopen.VerdictConflict {
			w.Header().Set(halfopen.RetriedHeader, "1")
		}
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *retriedHeaderWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *retriedHeaderWriter) Flush() { _ = w.FlushError() }

func (w *retriedHeaderWriter) FlushError() error {
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *retriedHeaderWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(w.ResponseWriter).Hijack()
}

// CloseNotify is deprecated, but older frameworks assert it without a check.
func (w *retriedHeaderWriter) CloseNotify() <-chan bool {
	disconnected := make(chan bool, 1)
	context.AfterFunc(w.ctx, func() { disconnected <- true })
	return disconnected
}

func (w *retriedHeaderWriter) ReadFrom(reader io.Reader) (int64, error) {
	return io.Copy(w.ResponseWriter, reader)
}

// Metrics returns a handler that serves the metrics of registry in the Prometheus text format.
func Metrics(registry *halfopen.Registry) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, registry.PrometheusText())
	})
}
