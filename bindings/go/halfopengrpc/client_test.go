package halfopengrpc

import (
	"context"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

func TestStatusIsClassifiedAndReturnedToCaller(t *testing.T) {
	for name, testCase := range map[string]struct {
		code           codes.Code
		trailer        []string
		expectedTotals halfopen.Totals
	}{
		"not found":         {codes.NotFound, nil, halfopen.Totals{Successes: 1}},
		"unavailable":       {codes.Unavailable, nil, halfopen.Totals{Failures: 3}},
		"exhausted":         {codes.ResourceExhausted, nil, halfopen.Totals{Ignored: 3}},
		"cancelled":         {codes.Canceled, nil, halfopen.Totals{Ignored: 1}},
		"shed":              {codes.Unavailable, []string{halfopen.ShedHeader, "1"}, halfopen.Totals{Ignored: 3}},
		"retried":           {codes.Internal, []string{halfopen.RetriedHeader, "1"}, halfopen.Totals{Failures: 1}},
		"pushback":          {codes.Unavailable, []string{"grpc-retry-pushback-ms", "-1"}, halfopen.Totals{Failures: 1}},
		"repeated pushback": {codes.Unavailable, []string{"grpc-retry-pushback-ms", "1", "grpc-retry-pushback-ms", "2"}, halfopen.Totals{Failures: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, newStatusHandler(testCase.code, testCase.trailer...))
			actual := status.Convert(f.callUnary(t.Context(), idempotent))
			check.Equal(t, actual.Code(), testCase.code)
			check.Equal(t, actual.Message(), "test status")
			check.Equal(t, f.getTotals(), testCase.expectedTotals)
		})
	}
}

func TestCallWithoutOptionsIsNotRetried(t *testing.T) {
	f := newFixture(t, newStatusHandler(codes.Unavailable))
	check.Equal(t, requireStoppedError(t, f.callUnary(t.Context()), halfopen.GuardDependency, codes.Unavailable).NeverSent, false)
	check.Equal(t, f.requestCount.Load(), 1)
}

func TestClientCallbacksAreApplied(t *testing.T) {
	f := newFixture(t, newStatusHandler(codes.NotFound), halfopen.ConsecutiveFailures(3), halfopen.OpenFor(time.Hour))
	f.interceptors.Idempotent = func(method string) bool { return method == health.Health_Check_FullMethodName }
	f.interceptors.Key = func(context.Context, string) string { return "acme" }
	f.interceptors.Classify = func(string, error, halfopen.Verdict) halfopen.Verdict { return halfopen.VerdictFailure }
	f.reconnect()
	check.Equal(t, requireStoppedError(t, f.callUnary(t.Context()), halfopen.GuardDependency, codes.NotFound).Attempts, 3)
	check.Equal(t, requireStoppedError(t, f.callUnary(t.Context()), halfopen.GuardBreaker, codes.Unavailable).NeverSent, true)
	requireStoppedError(t, f.callUnary(t.Context(), halfopen.WithKey("globex")), halfopen.GuardDependency, codes.NotFound)
}

func TestAttemptTimeoutIsPropagatedToServer(t *testing.T) {
	f := newFixture(t, func(stream grpc.ServerStream) error {
		if deadline, _ := stream.Context().Deadline(); time.Until(deadline).Round(10*time.Minute) != time.Hour {
			return status.Error(codes.InvalidArgument, deadline.String())
		}
		return sendReply(stream)
	}, halfopen.Timeout(time.Hour))
	check.Equal(t, f.callUnary(t.Context()), nil)

	f = newFixture(t, blockUntilCancelled, halfopen.Timeout(20*time.Millisecond))
	check.Equal(t, status.Code(f.callUnary(t.Context(), idempotent)), codes.DeadlineExceeded)
	check.Equal(t, f.getTotals(), halfopen.Totals{Failures: 3})
}

func TestBlockedCallHoldsSlotUntilCancelled(t *testing.T) {
	requestReceived := make(chan struct{})
	f := newFixture(t, func(stream grpc.ServerStream) error { close(requestReceived); return blockUntilCancelled(stream) }, halfopen.Bulkhead(1), halfopen.Timeout(time.Hour))
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- f.callUnary(ctx) }()
	<-requestReceived
	requireStoppedError(t, f.callUnary(t.Context()), halfopen.GuardBulkhead, codes.ResourceExhausted)
	cancel()
	requireStoppedError(t, <-result, halfopen.GuardCancelled, codes.Canceled)
	check.Equal(t, f.getTotals(), halfopen.Totals{Ignored: 1})
}

func TestNeverSentIsTrueOnlyWithoutConnection(t *testing.T) {
	f := newFixture(t, sendReply)
	f.failDials.Store(true)
	check.Equal(t, requireStoppedError(t, f.callUnary(t.Context(), idempotent), halfopen.GuardDependency, codes.Unavailable).NeverSent, true)
	_, err := f.Watch(t.Context(), new(health.HealthCheckRequest), WithOptions(idempotent))
	check.Equal(t, requireStoppedError(t, err, halfopen.GuardDependency, codes.Unavailable).NeverSent, true)
	check.Equal(t, f.getTotals(), halfopen.Totals{Failures: 6})

	// The server receives the call and stops. gRPC's built-in retry then fails to connect.
	f = newFixtureWithServiceConfig(t, `{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 3, "initialBackoff": "0.02s",
		"maxBackoff": "0.02s", "backoffMultiplier": 1, "retryableStatusCodes": ["UNAVAILABLE"]}}]}`,
		func(stream grpc.ServerStream) error {
			f.failDials.Store(true)
			go f.server.Stop()
			<-stream.Context().Done()
			return nil
		})
	check.Equal(t, requireStoppedError(t, f.callUnary(t.Context()), halfopen.GuardDependency, codes.Unavailable).NeverSent, false)
}

func TestStreamOutlivesTimeoutAndRecordsFirstMessage(t *testing.T) {
	const timeout = time.Second
	f := newFixture(t, func(stream grpc.ServerStream) error {
		time.Sleep(timeout + timeout/5)
		sendReply(stream)
		return newStatusHandler(codes.Internal)(stream)
	}, halfopen.Timeout(timeout))
	stream := check.Must(f.Watch(t.Context(), new(health.HealthCheckRequest)))
	check.Equal(t, f.Snapshot().BulkheadActive, 0)
	check.Must(stream.Recv())
	_, err := stream.Recv()
	check.Equal(t, status.Code(err), codes.Internal)
	check.Equal(t, f.getTotals(), halfopen.Totals{Successes: 1})
}

func TestStreamWithoutMessageRecordsItsStatus(t *testing.T) {
	for code, expectedTotals := range map[codes.Code]halfopen.Totals{codes.OK: {Successes: 1}, codes.Internal: {Failures: 1}, codes.Unavailable: {Ignored: 1}} {
		f := newFixture(t, newStatusHandler(code, halfopen.ShedHeader, "1"))
		_, err := check.Must(f.Watch(t.Context(), new(health.HealthCheckRequest), WithOptions(idempotent))).Recv()
		if code == codes.OK {
			check.Equal(t, err, io.EOF)
		} else {
			requireStoppedError(t, err, halfopen.GuardDependency, code)
		}
		check.Equal(t, f.getTotals(), expectedTotals)
		check.Equal(t, f.requestCount.Load(), 1)
	}
}

func TestStreamEndedByCallerIsIgnored(t *testing.T) {
	f := newFixture(t, blockUntilCancelled)
	_, err := f.Watch(t.Context(), &health.HealthCheckRequest{Service: "too long"}, grpc.MaxCallSendMsgSize(1))
	check.Equal(t, status.Code(err), codes.ResourceExhausted)

	ctx, cancel := context.WithCancel(t.Context())
	stream := check.Must(f.Watch(ctx, new(health.HealthCheckRequest)))
	cancel()
	check.WaitUntil(t, "no attempt is in flight", func() bool { return f.Snapshot().InFlight == 0 })
	_, err = stream.Recv()
	check.Equal(t, status.Code(err), codes.Canceled)
	check.Equal(t, f.getTotals(), halfopen.Totals{Ignored: 2})
}
