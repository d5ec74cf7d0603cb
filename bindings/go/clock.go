package halfopen

// #include <halfopen.h>
import "C"

import (
	"runtime"
	"sync"
	"time"
)

// A ManualClock advances only in [ManualClock.Advance], so that tests need not sleep. The zero value
// is a clock at time zero. Any number of breakers can share it through the [Clock] option.
type ManualClock struct {
	once   sync.Once
	native *C.halfopen_clock
	owner  *owner
}

// Advance moves the clock forward by duration. A negative duration has no effect.
func (c *ManualClock) Advance(duration time.Duration) {
	panicOnError(C.halfopen_clock_advance(c.getNative(), toNanoseconds(duration)))
	runtime.KeepAlive(c)
}

// Elapsed returns the time since zero.
func (c *ManualClock) Elapsed() time.Duration {
	defer runtime.KeepAlive(c)
	return time.Duration(C.halfopen_clock_elapsed_ns(c.getNative()))
}

// getNative returns nil for a nil clock, which selects the system clock.
func (c *ManualClock) getNative() *C.halfopen_clock {
	if c == nil {
		return nil
	}
	c.once.Do(func() {
		native := C.halfopen_clock_new()
		c.native, c.owner = native, newOwner(0, func() { C.halfopen_clock_free(native) })
	})
	return c.native
}
