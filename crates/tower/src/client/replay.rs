//! Buffers a streaming request body for retries. Frames are buffered as they are sent, with no
//! read-ahead.

use crate::aliases::BoxError;
use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};

/// Bounds the per-frame memory overhead, which `byte_limit` does not count.
const MAX_FRAMES: usize = 1 << 16;

/// The state that all attempts share. A panic in `source` poisons the mutex, after which the body
/// is neither read nor retried.
struct ReplayBuffer {
    source: UnsyncBoxBody<Bytes, BoxError>,
    source_ended: bool,
    frames: Vec<Frame<Bytes>>,
    byte_count: usize,
    byte_limit: usize,
    /// Set during a retry decision, when frames are buffered regardless of the limits.
    retry_reserved: bool,
    /// Whether `frames` contains everything that `source` has yielded.
    replayable: bool,
    /// The only attempt that may read. An earlier attempt's connection can still poll its body.
    attempt_id: u32,
    reader_waker: Waker,
}

impl ReplayBuffer {
    fn can_store(&self, frame: &Frame<Bytes>) -> bool {
        let within_limits = self.byte_count + get_data_length(frame) <= self.byte_limit
            && self.frames.len() < MAX_FRAMES;
        self.replayable && (within_limits || self.retry_reserved)
    }
}

fn clone_frame(frame: &Frame<Bytes>) -> Frame<Bytes> {
    match frame.data_ref() {
        Some(data) => Frame::data(data.clone()),
        None => Frame::trailers(frame.trailers_ref().cloned().unwrap_or_default()),
    }
}

fn get_data_length(frame: &Frame<Bytes>) -> usize {
    frame.data_ref().map_or(0, Bytes::len)
}

/// The call's handle to a `ReplayBuffer`.
pub struct ReplayHandle(Arc<Mutex<ReplayBuffer>>);

impl ReplayHandle {
    pub fn new(
        source: impl Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
        byte_limit: usize,
    ) -> Self {
        Self(Arc::new(Mutex::new(ReplayBuffer {
            source_ended: source.is_end_stream(),
            source: source.map_err(Into::into).boxed_unsync(),
            frames: Vec::new(),
            byte_count: 0,
            byte_limit,
            retry_reserved: false,
            replayable: true,
            attempt_id: 0,
            reader_waker: Waker::noop().clone(),
        })))
    }

    /// Creates the body of the current attempt.
    pub fn create_body(&self) -> ReplayBody {
        let attempt_id = self.0.lock().map_or(0, |buffer| buffer.attempt_id);
        ReplayBody { buffer: self.0.clone(), attempt_id, frame_index: 0 }
    }

    /// Returns whether the body can be replayed. If so, the limits are suspended until
    /// `invalidate_attempt`, because the previous attempt may still be reading.
    pub fn try_reserve_retry(&self) -> bool {
        let Ok(mut buffer) = self.0.lock() else { return false };
        buffer.retry_reserved = true;
        buffer.replayable
    }

    /// Invalidates the previous attempt's body, and wakes its reader to receive the error.
    pub fn invalidate_attempt(&self) {
        let Ok(mut buffer) = self.0.lock() else { return };
        buffer.attempt_id += 1;
        buffer.retry_reserved = false;
        buffer.reader_waker.wake_by_ref();
    }
}

impl Drop for ReplayHandle {
    /// No retry can follow, so the next data frame frees the buffer.
    fn drop(&mut self) {
        let Ok(mut buffer) = self.0.lock() else { return };
        buffer.byte_limit = 0;
        buffer.retry_reserved = false;
    }
}

/// One attempt's body: the buffered frames, followed by the remainder of the source.
pub struct ReplayBody {
    buffer: Arc<Mutex<ReplayBuffer>>,
    attempt_id: u32,
    frame_index: usize,
}

impl Body for ReplayBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { buffer, attempt_id, frame_index } = self.get_mut();
        let Some(mut buffer) = buffer.lock().ok().filter(|buffer| buffer.attempt_id == *attempt_id)
        else {
            // With `None`, the server would accept the truncated body as complete.
            let message = "the attempt was abandoned, or its request body panicked";
            return Poll::Ready(Some(Err(message.into())));
        };
        if let Some(frame) = buffer.frames.get(*frame_index) {
            *frame_index += 1;
            return Poll::Ready(Some(Ok(clone_frame(frame))));
        }
        if buffer.source_ended {
            return Poll::Ready(None);
        }
        buffer.reader_waker.clone_from(context.waker());
        let next = ready!(Pin::new(&mut buffer.source).poll_frame(context));
        match &next {
            None => buffer.source_ended = true,
            Some(Ok(frame)) if buffer.can_store(frame) => {
                buffer.byte_count += get_data_length(frame);
                buffer.frames.push(clone_frame(frame));
                *frame_index += 1;
            }
            Some(_) => (buffer.replayable, buffer.frames) = (false, Vec::new()),
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        let Ok(buffer) = self.buffer.lock() else { return false };
        (buffer.source_ended || buffer.source.is_end_stream())
            && self.attempt_id == buffer.attempt_id
            && self.frame_index >= buffer.frames.len()
    }

    fn size_hint(&self) -> SizeHint {
        let Ok(buffer) = self.buffer.lock() else { return SizeHint::new() };
        let unread_frames = buffer.frames.iter().skip(self.frame_index);
        let unread_bytes = unread_frames.map(get_data_length).sum::<usize>() as u64;
        let (source_hint, mut hint) = (buffer.source.size_hint(), SizeHint::new());
        hint.set_lower(source_hint.lower().saturating_add(unread_bytes));
        if let Some(upper) = source_hint.upper() {
            hint.set_upper(upper.saturating_add(unread_bytes));
        }
        hint
    }
}
