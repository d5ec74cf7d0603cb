//! Tracks whether an attempt obtained a connection.
//!
//! A connect error does not prove that the request was never sent: an inner layer may have sent it,
//! and then failed to connect for a redirect or a retry.

use http::Extensions;
#[cfg(feature = "hyper")]
use hyper_util::client::legacy::connect::{CaptureConnection, capture_connection};

/// Records whether hyper's client assigned a connection to one attempt.
pub struct ConnectionTracker {
    /// `None` if the caller already captures the connection: a request supports only one capture.
    #[cfg(feature = "hyper")]
    capture: Option<CaptureConnection>,
}

#[cfg(feature = "hyper")]
impl ConnectionTracker {
    pub fn attach_to(extensions: &mut Extensions) -> Self {
        // hyper's extension type is private, so an existing capture is detected by count: it
        // overwrites the new one in `extend`, which leaves the count unchanged.
        let original_count = extensions.len();
        let mut scratch_request = http::Request::new(());
        let capture = capture_connection(&mut scratch_request);
        let original = std::mem::replace(extensions, scratch_request.into_parts().0.extensions);
        extensions.extend(original);
        Self { capture: (extensions.len() > original_count).then_some(capture) }
    }

    pub fn may_have_connected(&self) -> bool {
        self.capture.as_ref().is_none_or(|capture| capture.connection_metadata().is_some())
    }
}

#[cfg(not(feature = "hyper"))]
impl ConnectionTracker {
    pub fn attach_to(_: &mut Extensions) -> Self {
        Self {}
    }

    pub fn may_have_connected(&self) -> bool {
        false
    }
}
