//! Time sources: the system's monotonic clocks, or a manual clock.

use crate::sync::Atomic;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const NANOS_PER_MILLI: u64 = 1_000_000;

/// A generous bound on the coarse clock's lag. It ticks every 1 to 10 ms, and may miss a tick.
pub(crate) const MAX_COARSE_LAG: Duration = Duration::from_millis(50);

/// Nanoseconds since the clock's zero, up to [`Time::MAX`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(u64);

impl Time {
    /// The width of a millisecond time in a packed word. It covers 69 years.
    pub const BITS: u32 = 41;
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(((1 << Self::BITS) - 1) * NANOS_PER_MILLI);

    #[inline]
    pub fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// `millis` must fit in [`Time::BITS`] bits.
    #[inline]
    pub fn from_millis(millis: u64) -> Self {
        Self(millis * NANOS_PER_MILLI)
    }

    #[inline]
    pub fn as_nanos(self) -> u64 {
        self.0
    }

    pub fn as_millis_floor(self) -> u64 {
        self.0 / NANOS_PER_MILLI
    }

    pub fn as_millis_ceil(self) -> u64 {
        self.0.div_ceil(NANOS_PER_MILLI)
    }

    pub fn saturating_add(self, duration: Duration) -> Self {
        Self((u128::from(self.0) + duration.as_nanos()).min(Self::MAX.0.into()) as u64)
    }

    /// Saturates at zero if `earlier` is later.
    pub fn duration_since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }
}

/// A clock that only [`advance`](Self::advance) moves, so that tests need not sleep. Clones share
/// the same time.
///
/// ```
/// use halfopen::{Breaker, ManualClock, State};
/// use std::time::Duration;
///
/// let clock = ManualClock::new();
/// let breaker = Breaker::builder().clock(&clock).build()?;
/// breaker.trip(Duration::from_secs(60));
/// clock.advance(Duration::from_secs(60));
/// assert_eq!(breaker.state(), State::HalfOpen);
/// # Ok::<(), halfopen::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<Atomic>);

impl ManualClock {
    /// Creates a clock at zero.
    pub fn new() -> Self {
        Self(Arc::new(Atomic::new(0)))
    }

    /// Moves the clock forward by `duration`. The time saturates at 69 years.
    pub fn advance(&self, duration: Duration) {
        let mut now = self.0.load();
        while let Err(actual) = self.0.compare_exchange(now, Time(now).saturating_add(duration).0) {
            now = actual;
        }
    }

    /// The time since zero.
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.0.load())
    }
}

impl Default for ManualClock {
    fn default() -> Self {
        Self::new()
    }
}

/// Which system clock to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Fine,
    /// Lags by up to [`MAX_COARSE_LAG`], and costs about a ninth as much.
    Coarse,
}

impl Precision {
    /// The cheapest precision that can measure `duration`.
    pub fn for_duration(duration: Duration) -> Self {
        if duration >= 2 * MAX_COARSE_LAG { Self::Coarse } else { Self::Fine }
    }
}

/// A breaker's time source.
#[derive(Clone, Debug, Default)]
pub(crate) enum Clock {
    #[default]
    System,
    Manual(ManualClock),
}

impl Clock {
    #[inline]
    pub fn now(&self) -> Time {
        self.read_time(Precision::Fine)
    }

    #[inline(always)]
    pub fn read_time(&self, precision: Precision) -> Time {
        match self {
            Self::System => read_system_time(precision),
            Self::Manual(clock) => Time(clock.0.load()),
        }
    }

    /// `!has_reached(deadline)`, but reads only the coarse clock when the deadline is far away.
    #[inline(always)]
    pub fn is_before(&self, deadline: Time) -> bool {
        let lag_ns = MAX_COARSE_LAG.as_nanos() as u64;
        matches!(self, Self::System) && read_system_time(Precision::Coarse).0 + lag_ns < deadline.0
            || !self.has_reached(deadline)
    }

    #[inline]
    pub fn has_reached(&self, deadline: Time) -> bool {
        self.now() >= deadline
    }

    /// The address of a manual clock's time, for bindings that read it directly.
    pub fn get_manual_time_address(&self) -> Option<*const u64> {
        match self {
            Self::System => None,
            Self::Manual(clock) => Some(clock.0.as_ptr()),
        }
    }

    /// Calibration can take 200 ms, so constructors do it instead of the first call.
    pub fn calibrate_stopwatch(&self) {
        if let Self::System = self {
            get_stopwatch();
        }
    }

    /// Returns raw ticks, for [`Clock::measure_elapsed`].
    #[inline]
    pub fn read_stopwatch(&self) -> u64 {
        match self {
            Self::System => get_stopwatch().raw(),
            Self::Manual(clock) => clock.0.load(),
        }
    }

    #[inline]
    pub fn measure_elapsed(&self, start_ticks: u64) -> Duration {
        Duration::from_nanos(match self {
            Self::System => get_stopwatch().delta_as_nanos(start_ticks, self.read_stopwatch()),
            Self::Manual(_) => self.read_stopwatch().saturating_sub(start_ticks),
        })
    }
}

/// The precise system time, for code that never uses a manual clock.
#[cfg(feature = "cluster")]
pub(crate) fn read_system_clock() -> Time {
    Clock::System.now()
}

/// The cycle counter is cheap but may differ between cores, so it is never used for deadlines.
#[inline]
fn get_stopwatch() -> &'static quanta::Clock {
    static STOPWATCH: OnceLock<quanta::Clock> = OnceLock::new();
    STOPWATCH.get_or_init(quanta::Clock::new)
}

#[cfg(target_os = "linux")]
#[inline(always)]
fn read_system_time(precision: Precision) -> Time {
    use rustix::time::{ClockId, clock_gettime};
    let now = clock_gettime(match precision {
        Precision::Fine => ClockId::Monotonic,
        Precision::Coarse => ClockId::MonotonicCoarse,
    });
    Time(now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64)
}

#[cfg(not(target_os = "linux"))]
fn read_system_time(_: Precision) -> Time {
    static EPOCH: OnceLock<std::time::Instant> = OnceLock::new();
    Time::ZERO.saturating_add(EPOCH.get_or_init(std::time::Instant::now).elapsed())
}
