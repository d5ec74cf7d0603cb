//! Classification of HTTP and gRPC responses. The rules and the list of header names are in the
//! core, so a new header rule needs no change here or in a binding.

use crate::boundary::{read_c_string, read_slice, try_run};
use crate::text::to_c_string;
use crate::verdict::{HALFOPEN_VERDICT_INVALID, encode_verdict, halfopen_verdict};
use ho::ffi::{GRPC_HEADER_NAMES, HTTP_HEADER_NAMES};
use ho::{RETRIED_HEADER, SHED_HEADER, Verdict};
use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;

/// The protocol of a response.
pub type halfopen_protocol = u32;
/// The status is an HTTP status. 408 and 5xx are failures. 429, and a 503 with
/// `HALFOPEN_SHED_HEADER`, request backoff. 409 is a conflict. Any other valid status is a success.
pub const HALFOPEN_PROTOCOL_HTTP: halfopen_protocol = 0;
/// The status is a gRPC status code, which is classified as its HTTP equivalent.
pub const HALFOPEN_PROTOCOL_GRPC: halfopen_protocol = 1;

/// Indexed by `halfopen_protocol`.
const HEADER_NAMES: [&[&str]; 2] = [HTTP_HEADER_NAMES, GRPC_HEADER_NAMES];

/// A value that is not UTF-8 counts as present and empty.
fn decode_value(value: &[u8]) -> &str {
    str::from_utf8(value).unwrap_or_default()
}

/// `get_value` returns the value of the header at an index of `names`. Other headers are absent.
fn classify_response<'a>(
    protocol: halfopen_protocol,
    status: i32,
    names: &[&str],
    get_value: impl Fn(usize) -> Option<&'a [u8]>,
) -> halfopen_verdict {
    let get_header =
        |name: &str| get_value(names.iter().position(|&listed| listed == name)?).map(decode_value);
    let verdict = try_run(|| match protocol {
        HALFOPEN_PROTOCOL_HTTP => Verdict::http(status.try_into().unwrap_or(u16::MAX), get_header),
        _ => Verdict::grpc(status, get_header),
    });
    verdict.map_or(HALFOPEN_VERDICT_INVALID, encode_verdict)
}

/// Each of `values` must be NULL or a NUL-terminated string.
unsafe fn classify_c_strings(
    protocol: halfopen_protocol,
    status: i32,
    names: &[&str],
    values: &[*const c_char],
) -> halfopen_verdict {
    // SAFETY: the caller's guarantee is the same.
    let get_value = |index| unsafe { read_c_string(*values.get(index)?) }.map(CStr::to_bytes);
    classify_response(protocol, status, names, get_value)
}

/// Like [`read_slice`], but NULL is valid if `count` is zero.
unsafe fn read_array<'a, T>(data: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's guarantee is the same.
    if count == 0 { Some(&[]) } else { unsafe { read_slice(data, count) } }
}

/// Returns the lowercase name of the header at `index` among those that classification reads. The
/// string is static. Returns NULL if `index` is out of range or `protocol` is unknown.
///
/// Later releases may add names, so read the list at run time.
#[unsafe(no_mangle)]
pub extern "C" fn halfopen_get_header_name(
    protocol: halfopen_protocol,
    index: usize,
) -> *const c_char {
    static C_NAMES: LazyLock<[Vec<CString>; 2]> = LazyLock::new(|| {
        HEADER_NAMES.map(|names| names.iter().copied().map(to_c_string).collect())
    });
    let name = C_NAMES.get(protocol as usize).and_then(|names| names.get(index));
    name.map_or(std::ptr::null(), |name| name.as_ptr())
}

/// Classifies a response. `values[index]` is the value of the header that
/// `halfopen_get_header_name` names at `index`, or NULL if it is absent. Headers from index `count`
/// onwards are absent.
///
/// For a repeated header, pass the first value for HTTP, and the values joined by commas for gRPC.
/// `values` may be NULL if `count` is zero. Returns `HALFOPEN_VERDICT_INVALID` for any other NULL
/// array, and for an unknown `protocol`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_classify_response(
    protocol: halfopen_protocol,
    status: i32,
    values: *const *const c_char,
    count: usize,
) -> halfopen_verdict {
    // SAFETY: the header requires a correct `count` and NUL-terminated strings.
    match (HEADER_NAMES.get(protocol as usize), unsafe { read_array(values, count) }) {
        (Some(names), Some(values)) => unsafe {
            classify_c_strings(protocol, status, names, values)
        },
        _ => HALFOPEN_VERDICT_INVALID,
    }
}

/// For bindings: `halfopen_classify_response` without an array of pointers, which garbage-collected
/// runtimes cannot pass cheaply.
///
/// `data` is the concatenation of the present values, in index order. `lengths[index]` is the
/// length of that value in bytes, or -1 if the header is absent. An empty array may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_classify_response_packed(
    protocol: halfopen_protocol,
    status: i32,
    data: *const c_char,
    lengths: *const i32,
    count: usize,
) -> halfopen_verdict {
    let sum_lengths = |lengths: &[i32]| lengths.iter().map(|&length| length.max(0) as usize).sum();
    // SAFETY: the header requires a correct `count` and correct `lengths`.
    if let Some(names) = HEADER_NAMES.get(protocol as usize)
        && let Some(lengths) = unsafe { read_array(lengths, count) }
        && let Some(data) = unsafe { read_array(data.cast::<u8>(), sum_lengths(lengths)) }
    {
        return classify_response(protocol, status, names, |index| {
            let length = usize::try_from(*lengths.get(index)?).ok()?;
            let offset: usize = sum_lengths(&lengths[..index]);
            Some(&data[offset..offset + length])
        });
    }
    HALFOPEN_VERDICT_INVALID
}

/// `halfopen_classify_response` for HTTP, with only the headers `Retry-After`,
/// `HALFOPEN_SHED_HEADER` and `HALFOPEN_RETRIED_HEADER`. Each value is NULL if the header is
/// absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_verdict_http(
    status: u16,
    retry_after: *const c_char,
    shed: *const c_char,
    retried: *const c_char,
) -> halfopen_verdict {
    let names = ["retry-after", SHED_HEADER, RETRIED_HEADER];
    let values = [retry_after, shed, retried];
    // SAFETY: the header requires NUL-terminated strings.
    unsafe { classify_c_strings(HALFOPEN_PROTOCOL_HTTP, status.into(), &names, &values) }
}

/// Like `halfopen_verdict_http`, for gRPC. `pushback` is the value of `grpc-retry-pushback-ms`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_verdict_grpc(
    code: i32,
    pushback: *const c_char,
    shed: *const c_char,
    retried: *const c_char,
) -> halfopen_verdict {
    let names = ["grpc-retry-pushback-ms", SHED_HEADER, RETRIED_HEADER];
    // SAFETY: the header requires NUL-terminated strings.
    unsafe { classify_c_strings(HALFOPEN_PROTOCOL_GRPC, code, &names, &[pushback, shed, retried]) }
}

/// Returns 1 if an HTTP request is safe to repeat, given its method and the value of its
/// `Idempotency-Key` header (NULL if absent). Otherwise, and for a NULL method, returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn halfopen_is_idempotent(method: *const c_char, key: *const c_char) -> u32 {
    // SAFETY: the header requires NUL-terminated strings.
    let [method, key] = [method, key].map(|value| unsafe { read_c_string(value) });
    let [method, key] = [method, key].map(|value| value.map(|it| decode_value(it.to_bytes())));
    method.is_some_and(|method| ho::is_idempotent(method, key)).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;
    use std::collections::BTreeSet;

    /// Returns the names that `classify` looks up for any status, with headers present and absent.
    fn collect_names(
        classify: impl Fn(u16, &dyn Fn(&str) -> Option<&'static str>) -> Verdict,
    ) -> BTreeSet<String> {
        let names = RefCell::new(BTreeSet::new());
        for (status, value) in (0..1000).flat_map(|status| [(status, None), (status, Some("1"))]) {
            classify(status, &|name| {
                names.borrow_mut().insert(name.to_owned());
                value
            });
        }
        names.into_inner()
    }

    #[test]
    fn listed_header_names_are_those_that_the_rules_read() {
        let [http, grpc] =
            HEADER_NAMES.map(|names| names.iter().map(|&name| name.into()).collect());
        assert_eq!(collect_names(|status, lookup| Verdict::http(status, lookup)), http);
        assert_eq!(collect_names(|code, lookup| Verdict::grpc(code.into(), lookup)), grpc);
    }

    #[test]
    fn header_that_the_caller_cannot_pass_is_absent() {
        let get_value = |_| Some(b"5".as_slice());
        let verdict = classify_response(HALFOPEN_PROTOCOL_HTTP, 503, &["other"], get_value);
        assert_eq!(verdict, encode_verdict(Verdict::FAILURE));
    }
}
