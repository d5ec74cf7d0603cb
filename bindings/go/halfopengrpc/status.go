package halfopengrpc

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	halfopen "halfopen.dev/go"
)

// attachStatus wraps a StoppedError so that it has a gRPC status. It returns other errors unchanged.
func attachStatus(err error) error {
	if stopped, ok := err.(*halfopen.StoppedError); ok {
		return statusError{stopped}
	}
	return err
}

type statusError struct{ stopped *halfopen.StoppedError }

func (e statusError) Error() string { return e.stopped.Error() }

func (e statusError) Unwrap() error { return e.stopped }

func (e statusError) GRPCStatus() *status.Status {
	code := codes.Unavailable
	switch lastStatus, ok := status.FromError(e.stopped.Err); {
	case e.stopped.Guard == halfopen.GuardCancelled:
		code = codes.Canceled
	case ok && e.stopped.Err != nil && lastStatus.Code() != codes.Canceled:
		return lastStatus
	case e.stopped.Timeout() || e.stopped.TimedOut:
		code = codes.DeadlineExceeded
	case e.stopped.Guard == halfopen.GuardBulkhead || e.stopped.Guard == halfopen.GuardShedding:
		code = codes.ResourceExhausted
	}
	return status.New(code, e.Error())
}
