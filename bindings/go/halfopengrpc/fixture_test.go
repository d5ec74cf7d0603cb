package halfopengrpc

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	halfopen "halfopen.dev/go"
	"halfopen.dev/go/internal/check"
	"halfopen.dev/go/internal/fixture"
)

func requireStoppedError(t *testing.T, err error, guard halfopen.Guard, code codes.Code) *halfopen.StoppedError {
	t.Helper()
	stopped := check.ErrorAs[*halfopen.StoppedError](t, err)
	check.Equal(t, stopped.Guard, guard)
	check.Equal(t, status.Code(err), code)
	return stopped
}

// A serverFixture is a server that runs one handler for every method, and a client with a policy.
type serverFixture struct {
	health.HealthClient
	*halfopen.Policy
	interceptors Client
	conn         *grpc.ClientConn
	server       *grpc.Server
	requestCount atomic.Int64
	failDials    atomic.Bool
	reconnect    func() // Recreates the client from interceptors.
}

func newFixture(t *testing.T, handler func(grpc.ServerStream) error, options ...halfopen.Option) *serverFixture {
	return newFixtureWithServiceConfig(t, "{}", handler, options...)
}

func newFixtureWithServiceConfig(t *testing.T, serviceConfig string, handler func(grpc.ServerStream) error, options ...halfopen.Option) *serverFixture {
	f := &serverFixture{Policy: fixture.NewPolicy(options...)}
	f.interceptors.Policy = f.Policy
	f.server = grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		f.requestCount.Add(1)
		return handler(stream)
	}))
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))
	go f.server.Serve(listener)
	t.Cleanup(f.server.Stop)
	f.reconnect = func() {
		conn := check.Must(grpc.NewClient("passthrough:///"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithDefaultServiceConfig(serviceConfig),
			grpc.WithChainUnaryInterceptor(f.interceptors.Unary), grpc.WithChainStreamInterceptor(f.interceptors.Stream),
			grpc.WithContextDialer(func(_ context.Context, address string) (net.Conn, error) {
				if f.failDials.Load() {
					return nil, errors.New("refused")
				}
				return net.Dial("tcp", address)
			})))
		t.Cleanup(func() { conn.Close() })
		f.conn, f.HealthClient = conn, health.NewHealthClient(conn)
	}
	f.reconnect()
	return f
}

func (f *serverFixture) callUnary(ctx context.Context, options ...halfopen.RequestOption) error {
	_, err := f.Check(ctx, new(health.HealthCheckRequest), WithOptions(options...))
	return err
}

func (f *serverFixture) getTotals() halfopen.Totals { return fixture.GetTotals(f.Policy) }

func sendReply(stream grpc.ServerStream) error {
	return stream.SendMsg(new(health.HealthCheckResponse))
}

func blockUntilCancelled(stream grpc.ServerStream) error {
	<-stream.Context().Done()
	return status.FromContextError(stream.Context().Err()).Err()
}

func newStatusHandler(code codes.Code, trailer ...string) func(grpc.ServerStream) error {
	return func(stream grpc.ServerStream) error {
		stream.SetTrailer(metadata.Pairs(trailer...))
		return status.Error(code, "test status")
	}
}

var idempotent = halfopen.WithIdempotent(true)
