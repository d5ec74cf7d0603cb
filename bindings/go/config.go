package halfopen

// #include <halfopen.h>
import "C"

import (
	"errors"
	"runtime"
)

// An Option is an argument to [New], [NewKeyed] or [NewPolicy]. If two options set the same
// setting, the later one applies.
type Option struct {
	apply func(*config)
}

// A config holds the settings as text, which the library parses, and the Go-only options.
type config struct {
	settings []setting
	clock    *ManualClock
	classify func(error) Outcome
}

type setting struct{ name, value string }

// A configConsumer is a native constructor or reload function.
type configConsumer func(*C.halfopen_config, *C.halfopen_error) C.halfopen_status

// Set sets any setting by its name and text value, in the syntax of a config file:
// Set("open_for", "5s"), Set("window", "100calls"), Set("quiet_calls", "off").
func Set(name, value string) Option {
	return Option{func(c *config) { c.settings = append(c.settings, setting{name, value}) }}
}

// Clock replaces the system clock with clock.
func Clock(clock *ManualClock) Option {
	return Option{func(c *config) { c.clock = clock }}
}

// Classify replaces [OutcomeOf] as the error classifier. It is not called for a nil error, which is
// a success.
func Classify(classify func(error) Outcome) Option {
	return Option{func(c *config) { c.classify = classify }}
}

func newConfig(options []Option) config {
	var c config
	for _, option := range options {
		if option.apply != nil {
			option.apply(&c)
		}
	}
	return c
}

func (c config) getClassifier() func(error) Outcome {
	if c.classify == nil {
		return OutcomeOf
	}
	return c.classify
}

// withNativeConfig passes the settings to consume, unless the library rejects one of them.
func (c config) withNativeConfig(consume configConsumer) error {
	defer runtime.KeepAlive(c.clock)
	native := C.halfopen_config_new()
	defer C.halfopen_config_free(native)
	return callWithErrorOutput(func(errorOutput *C.halfopen_error) C.halfopen_status {
		for _, s := range c.settings {
			if status := C.halfopen_config_set(native, toCString(s.name), toCString(s.value), errorOutput); status < 0 {
				return status
			}
		}
		return consume(native, errorOutput)
	})
}

func reloadSettings(options []Option, reload configConsumer) error {
	c := newConfig(options)
	if c.clock != nil || c.classify != nil {
		return errors.New("halfopen: Reload accepts only settings, not Clock or Classify")
	}
	return c.withNativeConfig(reload)
}
