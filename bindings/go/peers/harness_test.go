//go:build linux

package peers

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	roundCount = 5
	// minTrialDuration is the minimum time that each library is measured for in each round.
	minTrialDuration = 50 * time.Millisecond
)

// A workload is one library's implementation of a case.
type workload struct {
	// run performs the operation n times, and reports whether the results were as expected.
	run func(n int) bool
	// background, if set, runs in a loop on an extra thread during the measurement.
	background func()
}

type implementation struct {
	libraryName string
	newWorkload func() workload
}

// A resultRow holds the wall time of one operation, in nanoseconds.
type resultRow struct {
	caseName           string
	threadCount        int
	halfopenNs, peerNs float64
	peerName           string // The fastest peer.
}

type suite struct {
	*testing.B
	caseFilter *regexp.Regexp
	rows       []resultRow
}

// runCase adds a row for each thread count up to maxThreads. The implementations are interleaved,
// so that a burst of noise does not shift the median of one of them.
func (s *suite) runCase(caseName string, maxThreads int, implementations ...implementation) {
	for threadCount := 1; threadCount <= maxThreads && s.caseFilter.MatchString(caseName); threadCount++ {
		samples := make([][]float64, len(implementations))
		for range roundCount {
			for i, impl := range implementations {
				ns, err := measureOperationNs(impl.newWorkload(), threadCount)
				if err != nil {
					s.Fatalf("case %s, library %s: %v", caseName, impl.libraryName, err)
				}
				samples[i] = append(samples[i], ns)
			}
		}
		row := resultRow{caseName: caseName, threadCount: threadCount}
		for i, impl := range implementations {
			slices.Sort(samples[i])
			if median := samples[i][roundCount/2]; impl.libraryName == halfopenName {
				row.halfopenNs = median
			} else if row.peerName == "" || median < row.peerNs {
				row.peerName, row.peerNs = impl.libraryName, median
			}
		}
		s.rows = append(s.rows, row)
	}
}

func measureOperationNs(w workload, threadCount int) (float64, error) {
	for iterations := 100; ; {
		elapsed, err := runTrial(w, threadCount, iterations)
		if elapsed >= minTrialDuration || err != nil {
			return float64(elapsed) / float64(iterations*threadCount), err
		}
		iterations = int(float64(iterations) * min(1.25*float64(minTrialDuration)/float64(elapsed), 50))
	}
}

// runTrial returns the time in which threadCount threads each run w for the given iterations.
func runTrial(w workload, threadCount, iterations int) (elapsed time.Duration, err error) {
	errs := make([]error, threadCount)
	if w.background != nil {
		errs = append(errs, nil)
	}
	var group sync.WaitGroup
	var readyCount, doneCount atomic.Int64
	var start time.Time
	for threadIndex := range errs {
		group.Go(func() {
			errs[threadIndex] = pinToCPU(threadIndex)
			if readyCount.Add(1) == int64(len(errs)) {
				start = time.Now()
				readyCount.Add(1)
			}
			for readyCount.Load() <= int64(len(errs)) {
			}
			if threadIndex == threadCount {
				for doneCount.Load() < int64(threadCount) {
					w.background()
				}
				return
			}
			if !w.run(iterations) {
				errs[threadIndex] = errors.New("the breaker left the state that the case measures")
			}
			if doneCount.Add(1) == int64(threadCount) {
				elapsed = time.Since(start)
			}
		})
	}
	group.Wait()
	return elapsed, errors.Join(errs...)
}

// pinToCPU binds this goroutine to the allowed CPU at index. The kernel may otherwise keep two
// threads on one CPU for a whole short trial, where they never contend. The thread exits with the
// goroutine.
func pinToCPU(index int) error {
	runtime.LockOSThread()
	var allowed, selected unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	if allowed.Count() <= index {
		return fmt.Errorf("the case needs %d CPUs, and %d are available", index+1, allowed.Count())
	}
	for cpu := 0; index >= 0; cpu++ {
		if allowed.IsSet(cpu) {
			selected.Zero()
			selected.Set(cpu)
			index--
		}
	}
	return unix.SchedSetaffinity(0, &selected)
}

// newClosedWorkload makes calls of which failurePercent fail, and expects all to be admitted.
func newClosedWorkload(loop callLoop, failurePercent int) workload {
	loop(1000, 0)
	return workload{run: func(n int) bool { return loop(n, failurePercent) == n }}
}

// newConstructorImplementation measures construct, and discards its results.
func newConstructorImplementation(libraryName string, construct func() any) implementation {
	return implementation{libraryName, func() workload {
		return workload{run: func(n int) bool {
			for range n {
				if construct() == nil {
					return false
				}
			}
			return true
		}}
	}}
}
