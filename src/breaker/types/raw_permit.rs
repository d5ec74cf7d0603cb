//! A permit's data.

/// A permit without a destructor. Any value is safe to record.
#[derive(Clone, Copy, Debug, Hash)]
pub struct RawPermit {
    /// The packed state that admitted the call.
    pub state: u64,
    /// The stopwatch at admission plus one, or zero if the call is not timed.
    pub started: u64,
    /// A probe's packed lease, or zero.
    pub lease: u64,
}

impl RawPermit {
    /// Recording it has no effect. A dry run returns it in place of a rejection.
    pub(crate) const UNCOUNTED: Self = Self::new_untimed(0);

    #[inline(always)]
    pub(crate) const fn new_untimed(state: u64) -> Self {
        Self { state, started: 0, lease: 0 }
    }

    #[inline(always)]
    pub(crate) fn is_counted(self) -> bool {
        self.state != Self::UNCOUNTED.state
    }
}
