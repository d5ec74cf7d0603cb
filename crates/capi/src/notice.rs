//! The message that callbacks and queues deliver.

use crate::event::halfopen_event;
use crate::growable::{Growable, impl_growable};
use crate::text::format_c_array;
use ho::Source;
use std::ffi::c_char;

/// The type of a notice. Ignore a notice of an unknown type.
pub type halfopen_notice_kind = u32;
/// A breaker changed state.
pub const HALFOPEN_NOTICE_EVENT: halfopen_notice_kind = 0;
/// A watched file was reloaded.
pub const HALFOPEN_NOTICE_LOADED: halfopen_notice_kind = 1;
/// A watched file is invalid, and the last valid settings remain in effect.
pub const HALFOPEN_NOTICE_REFUSED: halfopen_notice_kind = 2;
/// A call passed to `halfopen_call_watch_with_queue` was granted a bulkhead slot.
pub const HALFOPEN_NOTICE_WAKE: halfopen_notice_kind = 3;

/// The breaker that an event comes from.
pub type halfopen_source = u32;
/// A standalone breaker, or a policy's breaker.
pub const HALFOPEN_SOURCE_BREAKER: halfopen_source = 0;
/// The breaker of one key.
pub const HALFOPEN_SOURCE_KEY: halfopen_source = 1;
/// The overflow breaker, which new keys share while `max_keys` is reached.
pub const HALFOPEN_SOURCE_OVERFLOW: halfopen_source = 2;
/// The parent breaker of the keys.
pub const HALFOPEN_SOURCE_PARENT: halfopen_source = 3;

/// A message to a subscriber. Fields that do not apply to its `kind` are zero.
#[repr(C)]
pub struct halfopen_notice {
    /// Set this to `sizeof(halfopen_notice)`.
    pub size: u32,
    /// The type of the notice.
    pub kind: halfopen_notice_kind,
    /// For an event: the transition.
    pub event: halfopen_event,
    /// For an event: the breaker that changed state.
    pub source: halfopen_source,
    /// For a registry's event: the registered name of the policy or breaker.
    pub name: [c_char; 256],
    /// For a key's event: the key, truncated to fit.
    pub key: [c_char; 256],
    /// The version of a reloaded file, or the error in an invalid one.
    pub text: [c_char; 512],
    /// The token of the subscriber, or of the watched call.
    pub token: u64,
}

impl_growable!(halfopen_notice, text);

/// A notice without its token. It stays unformatted until delivery, so that a push is cheap.
#[derive(Clone)]
pub(crate) enum Notice {
    Event { event: ho::Event, source: halfopen_source, name: Box<str>, key: Box<str> },
    Load { kind: halfopen_notice_kind, text: String },
    Wake,
}

impl Notice {
    pub fn from_event(name: &str, source: Option<Source<'_>>, event: &ho::Event) -> Self {
        let key = if let Some(Source::Key(key)) = source { key } else { "" };
        let source = encode_source(source);
        Self::Event { event: *event, source, name: name.into(), key: key.into() }
    }

    pub fn from_load(result: Result<&str, &ho::FileError>) -> Self {
        match result {
            Ok(version) => Self::Load { kind: HALFOPEN_NOTICE_LOADED, text: version.to_owned() },
            Err(error) => Self::Load { kind: HALFOPEN_NOTICE_REFUSED, text: error.to_string() },
        }
    }

    #[inline]
    pub fn encode(&self, token: u64) -> halfopen_notice {
        // SAFETY: a `Growable` is valid when zeroed.
        let mut notice: halfopen_notice = unsafe { std::mem::zeroed() };
        (notice.size, notice.token) = (halfopen_notice::SIZE, token);
        match self {
            Self::Event { event, source, name, key } => {
                (notice.kind, notice.source) = (HALFOPEN_NOTICE_EVENT, *source);
                notice.event = event.into();
                notice.name = format_c_array(name);
                notice.key = format_c_array(key);
            }
            Self::Load { kind, text } => (notice.kind, notice.text) = (*kind, format_c_array(text)),
            Self::Wake => notice.kind = HALFOPEN_NOTICE_WAKE,
        }
        notice
    }
}

pub(crate) fn encode_source(source: Option<Source<'_>>) -> halfopen_source {
    match source {
        None => HALFOPEN_SOURCE_BREAKER,
        Some(Source::Key(_)) => HALFOPEN_SOURCE_KEY,
        Some(Source::Overflow) => HALFOPEN_SOURCE_OVERFLOW,
        Some(Source::Parent) => HALFOPEN_SOURCE_PARENT,
    }
}
