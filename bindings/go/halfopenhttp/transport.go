// Package halfopenhttp applies a [halfopen.Policy] to net/http clients and servers.
//
//	client := &http.Client{Transport: &halfopenhttp.Transport{Policy: fraud}}
//	handler = halfopenhttp.Shed(inbound, nil)(handler)
package halfopenhttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	halfopen "halfopen.dev/go"
)

// A Transport sends requests through a policy.
//
// A request is retried only if it is idempotent, and has either no body or GetBody. An attempt's
// timeout and bulkhead slot end when the response headers arrive, so neither limits the body.
//
// If a call ends on a failed response, that response is returned, and [Stopped] returns the reason.
// If it ends without a response, the error is a [*halfopen.StoppedError].
type Transport struct {
	Policy *halfopen.Policy
	// Base sends each attempt. Nil means [http.DefaultTransport].
	Base http.RoundTripper
	// Key, if set, returns the key whose breaker handles a request, such as a tenant or host.
	Key func(*http.Request) string
	// Classify, if set, overrides the verdict for an attempt's response or error.
	Classify func(response *http.Response, err error, defaultVerdict halfopen.Verdict) halfopen.Verdict
}

type optionsKey struct{}

// WithOptions returns a copy of request with options, which also apply to its redirects. They
// override the transport's options: halfopen.WithIdempotent(true) allows a POST to be retried.
func WithOptions(request *http.Request, options ...halfopen.RequestOption) *http.Request {
	ctx := request.Context()
	return request.WithContext(context.WithValue(ctx, optionsKey{}, slices.Concat(getContextOptions(ctx), options)))
}

func getContextOptions(ctx context.Context) []halfopen.RequestOption {
	options, _ := ctx.Value(optionsKey{}).([]halfopen.RequestOption)
	return options
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var response *http.Response
	body := request.Body // Closed here unless an attempt takes ownership of it.
	defer func() {
		if body != nil {
			body.Close()
		}
	}()
	call := t.Policy.Begin(request.Context(), t.buildOptions(request)...)
	defer call.End()

	for attempt := range call.Attempts() {
		attemptRequest := request.WithContext(attempt.Context)
		attemptRequest.Body, body = body, nil
		var retry bool
		if response, retry = t.sendAttempt(call, attemptRequest, attempt.Cancel); !retry {
			break
		}
		if hasBody(request) {
			newBody, err := request.GetBody()
			if err != nil && response != nil {
				break
			} else if err != nil {
				return nil, errors.Join(call.Err(), fmt.Errorf("halfopen: GetBody failed before a retry: %w", err))
			}
			body = newBody
		} else {
			body = request.Body
		}
		response = bufferResponse(response, attempt.Cancel)
	}
	return finishRoundTrip(request, response, call.Err())
}

// CloseIdleConnections forwards [http.Client.CloseIdleConnections] to Base.
func (t *Transport) CloseIdleConnections() { (&http.Client{Transport: t.Base}).CloseIdleConnections() }

func (t *Transport) buildOptions(request *http.Request) []halfopen.RequestOption {
	idempotent := halfopen.IsIdempotent(cmp.Or(request.Method, http.MethodGet), request.Header.Get("Idempotency-Key"))
	options := []halfopen.RequestOption{halfopen.WithIdempotent(idempotent)}
	if t.Key != nil {
		options = append(options, halfopen.WithKey(t.Key(request)))
	}
	options = append(options, getContextOptions(request.Context())...)
	if hasBody(request) && request.GetBody == nil {
		options = append(options, halfopen.WithIdempotent(false))
	}
	return options
}

// sendAttempt sends request and reports the result. The response body, if any, takes over cancel.
func (t *Transport) sendAttempt(call *halfopen.PolicyCall, request *http.Request, cancel func()) (result *http.Response, retry bool) {
	defer func() {
		if result == nil {
			cancel()
		}
	}()
	base := t.Base
	if base == nil {
		base = http.DefaultTransport
	}
	trace := new(attemptTrace)
	response, err := base.RoundTrip(trace.instrumentRequest(request))

	var verdict halfopen.Verdict
	if err == nil {
		verdict = halfopen.HTTPVerdict(response.StatusCode, response.Header.Values)
	} else {
		response, verdict = nil, trace.refineVerdict(call.Classify(err), base, request, err)
	}
	if t.Classify != nil {
		verdict = t.Classify(response, err, verdict)
	}
	if response != nil {
		cancelAfterBody(response, cancel)
	}
	return response, call.Report(verdict, err)
}

// finishRoundTrip attaches a StoppedError to the last response, or returns it if there is none.
func finishRoundTrip(request *http.Request, response *http.Response, err error) (*http.Response, error) {
	stopped, _ := err.(*halfopen.StoppedError)
	if stopped != nil && request.Response != nil {
		// This is a redirect, so the original request was sent.
		stopped.NeverSent = false
	}
	if response == nil {
		return nil, err
	}
	if stopped != nil && stopped.Guard == halfopen.GuardCancelled {
		response.Body.Close()
		return nil, err
	}
	response.Request = request.WithContext(context.WithValue(request.Context(), stoppedKey{}, stopped))
	return response, nil
}

type stoppedKey struct{}

// Stopped returns the reason why a call ended on this failed response, or nil for a final result.
func Stopped(response *http.Response) *halfopen.StoppedError {
	if response == nil || response.Request == nil {
		return nil
	}
	stopped, _ := response.Request.Context().Value(stoppedKey{}).(*halfopen.StoppedError)
	return stopped
}
