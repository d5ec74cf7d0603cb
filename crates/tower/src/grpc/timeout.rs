//! The `grpc-timeout` header: a positive integer of at most eight digits, and a unit suffix.

use crate::headers::get_header;
use http::HeaderMap;
use std::time::Duration;

const TIMEOUT_HEADER: &str = "grpc-timeout";
const MAX_VALUE: u128 = 99_999_999;

/// Each unit's suffix and length in nanoseconds, in ascending order.
const UNITS: [(char, u64); 6] = [
    ('n', 1),
    ('u', 1_000),
    ('m', 1_000_000),
    ('S', 1_000_000_000),
    ('M', 60_000_000_000),
    ('H', 3_600_000_000_000),
];

/// Parses `grpc-timeout`. Returns `None` if the header is absent or malformed.
pub fn get_timeout(headers: &HeaderMap) -> Option<Duration> {
    let text = get_header(headers, TIMEOUT_HEADER)?;
    UNITS.into_iter().find_map(|(suffix, unit_ns)| {
        Duration::from_nanos(unit_ns).checked_mul(text.strip_suffix(suffix)?.parse().ok()?)
    })
}

/// Sets `grpc-timeout` to `timeout`, rounded up in the smallest unit whose value fits `MAX_VALUE`.
pub fn set_timeout(headers: &mut HeaderMap, timeout: Duration) {
    let timeout_ns = timeout.as_nanos().max(1);
    let (value, suffix) = UNITS
        .into_iter()
        .map(|(suffix, unit_ns)| (timeout_ns.div_ceil(unit_ns.into()), suffix))
        .find(|&(value, _)| value <= MAX_VALUE)
        .unwrap_or((MAX_VALUE, 'H'));
    let header_value = format!("{value}{suffix}").try_into().expect("the value is alphanumeric");
    headers.insert(TIMEOUT_HEADER, header_value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeout_round_trips_within_eight_digits() {
        let mut headers = HeaderMap::new();
        for timeout in [1, 150, 99_999, 100_001, 86_400_000_000].map(Duration::from_millis) {
            set_timeout(&mut headers, timeout);
            assert!(headers[TIMEOUT_HEADER].len() <= 9);
            assert_eq!(get_timeout(&headers), Some(timeout));
        }
    }

    #[test]
    fn zero_timeout_is_encoded_as_one_nanosecond() {
        let mut headers = HeaderMap::new();
        set_timeout(&mut headers, Duration::ZERO);
        assert_eq!(headers[TIMEOUT_HEADER], "1n");
    }
}
