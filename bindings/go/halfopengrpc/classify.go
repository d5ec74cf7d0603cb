package halfopengrpc

import (
	"errors"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	halfopen "halfopen.dev/go"
)

// An attemptTrace holds what gRPC reported about one unary attempt.
type attemptTrace struct {
	header, trailer metadata.MD
	peer            peer.Peer // Addr is set if the attempt, or a built-in gRPC retry, had a connection.
	finished        atomic.Bool
}

func (t *attemptTrace) appendTraceOptions(callOptions []grpc.CallOption) []grpc.CallOption {
	return append(callOptions, grpc.Header(&t.header), grpc.Trailer(&t.trailer), grpc.Peer(&t.peer),
		grpc.OnFinish(func(error) { t.finished.Store(true) }))
}

func (t *attemptTrace) refineVerdict(err error, defaultVerdict halfopen.Verdict) halfopen.Verdict {
	return classifyError(err, defaultVerdict, metadata.Join(t.trailer, t.header), !t.finished.Load() || t.peer.Addr != nil)
}

// classifyError classifies err by its status. An error without a status, and the rejection of an
// inner policy, keep defaultVerdict.
func classifyError(err error, defaultVerdict halfopen.Verdict, responseMetadata metadata.MD, maybeSent bool) halfopen.Verdict {
	verdict := defaultVerdict
	grpcStatus, ok := status.FromError(err)
	// A timeout cancels a stream's context, which gRPC reports as Canceled.
	if ok && !errors.Is(err, halfopen.ErrRejected) && (defaultVerdict != halfopen.VerdictTimeout || grpcStatus.Code() != codes.Canceled) {
		verdict = halfopen.GRPCVerdict(uint32(grpcStatus.Code()), responseMetadata.Get)
	}
	switch {
	case len(responseMetadata) == 0 && isClientEncodingError(grpcStatus),
		!maybeSent && (grpcStatus.Code() == codes.Internal || verdict == halfopen.VerdictSuccess):
		// The caller's message, metadata or credentials are invalid. The server was not involved.
		return halfopen.VerdictIgnored
	case !maybeSent && (verdict == halfopen.VerdictFailure || verdict == halfopen.VerdictTimeout):
		return halfopen.VerdictUnreachable
	default:
		return verdict
	}
}

// isClientEncodingError matches the text of gRPC's errors, because a server can return the same codes.
func isClientEncodingError(grpcStatus *status.Status) bool {
	return strings.HasPrefix(grpcStatus.Message(), "grpc: error while marshaling") ||
		strings.HasPrefix(grpcStatus.Message(), "trying to send message larger than max")
}
