//! A wait-free random number generator.

use super::Atomic;
use std::hash::{BuildHasher, RandomState};

/// 2^64 divided by the golden ratio. Its multiples form a low-discrepancy sequence.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// Generates numbers in `0.0..1.0`, with one atomic addition each.
#[derive(Debug)]
pub(crate) struct AtomicRng(Atomic);

impl AtomicRng {
    pub fn new(seed: Option<u64>) -> Self {
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        Self(Atomic::new(mix_bits(seed)))
    }

    /// The next number of a low-discrepancy sequence: any run of them covers the range evenly.
    pub fn next_quasirandom(&self) -> f64 {
        to_fraction(self.0.fetch_add(GOLDEN_RATIO))
    }

    /// An independent random number. `salt` decorrelates processes forked with the same state.
    pub fn next_random(&self, salt: u64) -> f64 {
        to_fraction(mix_bits(self.0.fetch_add(GOLDEN_RATIO) ^ salt))
    }
}

/// Two rounds of folded multiplication, so that every input bit affects every output bit.
fn mix_bits(bits: u64) -> u64 {
    let fold_product = |bits: u64| {
        let product = u128::from(bits.wrapping_add(GOLDEN_RATIO)) * u128::from(GOLDEN_RATIO);
        (product >> 64) as u64 ^ product as u64
    };
    fold_product(fold_product(bits))
}

fn to_fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}
