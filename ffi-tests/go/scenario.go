package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	halfopen "halfopen.dev/go"
)

var outcomesByName = map[string]halfopen.Outcome{
	"success": halfopen.Success,
	"failure": halfopen.Failure,
	"ignore":  halfopen.Ignored,
}

type scenario struct {
	clock     *halfopen.ManualClock
	breaker   *halfopen.Breaker
	permits   map[string]*halfopen.Permit
	hasFailed bool
}

func newScenario() *scenario {
	return &scenario{permits: map[string]*halfopen.Permit{}}
}

func (s *scenario) runCommand(command string, args []string) (err error) {
	switch n := len(args); {
	case command == "config":
		s.clock = new(halfopen.ManualClock)
		s.breaker, err = newBreaker(s.clock, args)
	case command == "invalid" && n >= 1:
		if _, err := newBreaker(nil, args[1:]); err == nil {
			return errors.New("the invalid config was accepted")
		} else if !strings.Contains(err.Error(), args[0]) {
			return fmt.Errorf("expected the error to contain %q: %w", args[0], err)
		}
	case s.breaker == nil:
		return errors.New("the command precedes the first config line")
	case command == "acquire" && n == 2 && args[1] == "admitted":
		s.permits[args[0]], err = s.breaker.TryAcquire()
	case command == "acquire" && n >= 2 && args[1] == "rejected":
		return s.expectRejection(args[2:])
	case command == "record" && n == 2:
		return s.recordOutcome(args[0], args[1])
	case command == "call" && n == 1:
		return s.makeCalls(args[0], "1")
	case command == "call" && n == 2:
		return s.makeCalls(args[0], args[1])
	case command == "advance" && n == 1:
		return applyMilliseconds(args[0], s.clock.Advance)
	case command == "trip" && n == 1:
		return applyMilliseconds(args[0], s.breaker.Trip)
	case command == "force_open" && n == 0:
		s.breaker.ForceOpen()
	case command == "force_closed" && n == 0:
		s.breaker.ForceClosed()
	case command == "reset" && n == 0:
		s.breaker.Reset()
	case command == "expect" && n >= 1:
		return s.expectState(args[0], args[1:])
	default:
		return errors.New("unknown command, or wrong argument count")
	}
	return err
}

func newBreaker(clock *halfopen.ManualClock, settings []string) (*halfopen.Breaker, error) {
	options := []halfopen.Option{halfopen.Clock(clock)}
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		options = append(options, halfopen.Set(name, text))
	}
	return halfopen.New(options...)
}

func (s *scenario) expectRejection(assertions []string) error {
	_, err := s.breaker.TryAcquire()
	rejected, ok := errors.AsType[*halfopen.RejectedError](err)
	if !ok {
		return errors.Join(errors.New("expected a rejection"), err)
	}
	actual := map[string]uint64{}
	if rejected.Reason() == halfopen.ReasonOpen {
		actual["retry_after"] = uint64(rejected.RetryAfter().Milliseconds())
	}
	return compareValues(assertions, actual)
}

func (s *scenario) recordOutcome(id, outcomeName string) error {
	permit := s.permits[id]
	outcome, known := outcomesByName[outcomeName]
	if permit == nil || !known {
		return fmt.Errorf("unknown permit %q or outcome %q", id, outcomeName)
	}
	delete(s.permits, id)
	permit.Record(outcome)
	return nil
}

func (s *scenario) makeCalls(outcomeName, countText string) error {
	count, err := strconv.ParseUint(countText, 10, 64)
	outcome, known := outcomesByName[outcomeName]
	if err != nil || !known {
		return errors.New("expected an outcome and a count")
	}
	for range count {
		permit, err := s.breaker.TryAcquire()
		if err != nil {
			return err
		}
		permit.Record(outcome)
	}
	return nil
}

func (s *scenario) expectState(expectedState string, assertions []string) error {
	snapshot := s.breaker.Snapshot()
	if snapshot.State.String() != expectedState {
		return fmt.Errorf("the state is %v, expected %s", snapshot.State, expectedState)
	}
	window := snapshot.Window
	return compareValues(assertions, map[string]uint64{"calls": window.Calls, "failures": window.Failures, "slow": window.Slow})
}

func applyMilliseconds(text string, apply func(time.Duration)) error {
	millis, err := strconv.ParseUint(text, 10, 43)
	if err == nil {
		apply(time.Duration(millis) * time.Millisecond)
	}
	return err
}

// compareValues checks each NAME=NUMBER in assertions against actual.
func compareValues(assertions []string, actual map[string]uint64) error {
	for _, assertion := range assertions {
		name, expected, _ := strings.Cut(assertion, "=")
		if value, present := actual[name]; !present {
			return fmt.Errorf("%s is absent", name)
		} else if strconv.FormatUint(value, 10) != expected {
			return fmt.Errorf("%s is %d, expected %s", name, value, expected)
		}
	}
	return nil
}
