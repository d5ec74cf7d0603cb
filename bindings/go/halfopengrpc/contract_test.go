package halfopengrpc

// These tests cover the behaviour of grpc-go that the interceptors rely on or must preserve.

import (
	"context"
	"errors"
	"io"
	"runtime"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
)

type expiredCredentials struct{}

func (expiredCredentials) RequireTransportSecurity() bool { return false }

func (expiredCredentials) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return nil, status.Error(codes.Unauthenticated, "expired")
}

func TestInvalidRequestsAreIgnored(t *testing.T) {
	f := newFixture(t, blockUntilCancelled)
	expectCallerError := func(ctx context.Context, service string, option grpc.CallOption, expected codes.Code) {
		t.Helper()
		_, err := f.Check(ctx, &health.HealthCheckRequest{Service: service}, WithOptions(idempotent), option)
		check.Equal(t, status.Code(err), expected)
		check.Equal(t, errors.As(err, new(*halfopen.StoppedError)), false)
	}
	expectCallerError(t.Context(), "not UTF-8: \xff", grpc.EmptyCallOption{}, codes.Internal)
	expectCallerError(t.Context(), "too long", grpc.MaxCallSendMsgSize(1), codes.ResourceExhausted)
	expectCallerError(metadata.AppendToOutgoingContext(t.Context(), "customer", "two\nlines"), "", grpc.EmptyCallOption{}, codes.Internal)
	expectCallerError(t.Context(), "", grpc.PerRPCCredentials(expiredCredentials{}), codes.Unauthenticated)
	check.Equal(t, f.getTotals(), halfopen.Totals{Ignored: 4})
}

func TestServerMarshalErrorIsFailure(t *testing.T) {
	f := newFixture(t, func(stream grpc.ServerStream) error {
		return stream.SendMsg(&health.HealthCheckRequest{Service: "\xff"})
	})
	err := f.callUnary(t.Context())
	check.Contains(t, err.Error(), "error while marshaling")
	check.Equal(t, f.getTotals(), halfopen.Totals{Failures: 1})
}

func TestOnFinishIsCalledOncePerCall(t *testing.T) {
	var receivedCodes []codes.Code
	options := []grpc.CallOption{WithOptions(idempotent), grpc.OnFinish(func(err error) { receivedCodes = append(receivedCodes, status.Code(err)) })}
	expectOneCall := func(expected codes.Code) {
		t.Helper()
		check.Elements(t, receivedCodes, expected)
		receivedCodes = nil
	}
	request, f := new(health.HealthCheckRequest), newFixture(t, newStatusHandler(codes.Internal))
	f.Check(t.Context(), request, options...)
	expectOneCall(codes.Internal)
	f.Breaker().ForceOpen()
	f.Check(t.Context(), request, options...)
	expectOneCall(codes.Unavailable)

	f = newFixture(t, newStatusHandler(codes.OK))
	stream := check.Must(f.Watch(t.Context(), request, options...))
	check.Equal(t, len(receivedCodes), 0)
	_, err := stream.Recv()
	check.Equal(t, err, io.EOF)
	expectOneCall(codes.OK)

	f = newFixture(t, sendReply)
	f.failDials.Store(true)
	f.Watch(t.Context(), request, options...)
	expectOneCall(codes.Unavailable)
}

func TestClosingConnectionEndsUnreadStream(t *testing.T) {
	f := newFixture(t, blockUntilCancelled)
	stream := check.Must(f.Watch(context.Background(), new(health.HealthCheckRequest)))
	f.conn.Close()
	check.WaitUntil(t, "no attempt is in flight", func() bool { return f.Snapshot().InFlight == 0 })
	check.Equal(t, f.getTotals(), halfopen.Totals{Ignored: 1})
	runtime.KeepAlive(stream)
}
