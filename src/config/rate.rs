//! Exact arithmetic on rates.

const MILLION: u64 = 1_000_000;

/// A fraction in millionths, so that thresholds compare without rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rate(u64);

impl Rate {
    pub const ONE: Self = Self(MILLION);

    pub(super) const fn from_percent(percent: u64) -> Self {
        Self(percent * MILLION / 100)
    }

    /// `None` if `percent` has more than four decimal places.
    pub(super) fn try_from_percent(percent: f64) -> Option<Self> {
        let millionths = percent * 1e4;
        ((millionths - millionths.round()).abs() < 1e-6).then(|| Self(millionths.round() as u64))
    }

    /// Whether `count / total` is at least this rate.
    #[inline]
    pub fn is_reached(self, count: u64, total: u64) -> bool {
        u128::from(count) * u128::from(MILLION) >= u128::from(total) * u128::from(self.0)
    }

    /// The smallest count out of `total` that reaches this rate.
    #[inline]
    pub fn compute_threshold(self, total: u64) -> u64 {
        (total * self.0).div_ceil(MILLION)
    }

    /// The smallest total of which `count` is at most this rate.
    pub fn compute_min_total(self, count: u64) -> u64 {
        (count * MILLION).div_ceil(self.0)
    }

    pub fn as_fraction(self) -> f64 {
        self.0 as f64 / MILLION as f64
    }

    pub(super) fn as_percent(self) -> f64 {
        self.0 as f64 / 1e4
    }
}
