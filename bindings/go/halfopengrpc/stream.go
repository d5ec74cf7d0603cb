package halfopengrpc

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	halfopen "halfopen.dev/go"
)

// Stream is a [grpc.StreamClientInterceptor].
//
// The timeout, the bulkhead slot and retries apply only to opening the stream. An open stream has no
// time limit. The breaker records the first result received: a message is a success, and a status is
// classified as for a unary call.
func (c Client) Stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	openStream grpc.Streamer, callOptions ...grpc.CallOption,
) (grpc.ClientStream, error) {
	callOptions, finish := extractOnFinish(callOptions)
	s := &policyStream{hasSingleReply: !desc.ServerStreams}
	s.call = c.Policy.Begin(ctx, c.buildOptions(ctx, method, callOptions, s.refineVerdict)...)
	defer func() {
		if s.ClientStream == nil {
			s.call.End()
		}
	}()

	for attempt := range s.call.Attempts() {
		s.latch = &finishLatch{onComplete: func(err error) {
			if status.Code(err) == codes.Canceled { // For example, the connection was closed.
				attempt.Cancel()
			}
			finish(err)
		}}
		opened, err := openStream(attempt.Context, desc, conn, method, append(callOptions, grpc.OnFinish(s.latch.markFinished))...)
		if err == nil {
			s.call.Commit()
			s.ClientStream, s.cancel = opened, attempt.Cancel
			// A caller may end a stream without ever receiving from it.
			s.stopCancelCallback = context.AfterFunc(attempt.Context, func() { s.reportFirstResult(attempt.Context.Err(), nil) })
			s.latch.arrive()
			return s, nil
		}
		s.call.Report(s.call.Classify(err), err)
		attempt.Cancel()
	}
	return nil, finish(attachStatus(s.call.Err()))
}

// A finishLatch runs onComplete when an attempt has both opened and finished, in either order.
type finishLatch struct {
	onComplete      func(error)
	err             error
	hasFirstArrival atomic.Bool
}

func (l *finishLatch) markFinished(err error) {
	l.err = err
	l.arrive()
}

func (l *finishLatch) arrive() {
	if l.hasFirstArrival.Swap(true) {
		l.onComplete(l.err)
	}
}

type policyStream struct {
	grpc.ClientStream
	call               *halfopen.PolicyCall
	hasSingleReply     bool
	latch              *finishLatch // The latch of the last attempt.
	cancel             func()
	stopCancelCallback func() bool

	reportOnce       sync.Once
	responseMetadata metadata.MD
}

// refineVerdict runs while the stream opens, or inside reportOnce. If gRPC finished an attempt that
// never opened, no message was sent.
func (s *policyStream) refineVerdict(err error, defaultVerdict halfopen.Verdict) halfopen.Verdict {
	return classifyError(err, defaultVerdict, s.responseMetadata, s.ClientStream != nil || !s.latch.hasFirstArrival.Load())
}

// reportFirstResult reports only the first result of the stream, and returns the caller's error.
func (s *policyStream) reportFirstResult(err error, responseMetadata metadata.MD) error {
	s.reportOnce.Do(func() {
		defer s.call.End()
		s.responseMetadata = responseMetadata
		s.call.Report(s.call.Classify(err), err)
		err = attachStatus(s.call.Err())
	})
	return err
}

func (s *policyStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if err != nil || s.hasSingleReply {
		defer s.cancel()
	}
	s.stopCancelCallback()
	if err == nil || err == io.EOF {
		s.reportFirstResult(nil, nil)
		return err
	}
	header, _ := s.Header()
	return s.reportFirstResult(err, metadata.Join(s.Trailer(), header))
}

// SendMsg returns io.EOF for any server-side error, whose status RecvMsg then returns. Any other error
// is client-side, such as an oversized message, and ends the stream.
func (s *policyStream) SendMsg(message any) error {
	err := s.ClientStream.SendMsg(message)
	if err != nil && err != io.EOF {
		s.stopCancelCallback()
		s.reportOnce.Do(func() { s.call.Report(halfopen.VerdictIgnored, err) })
		s.cancel()
	}
	return err
}
