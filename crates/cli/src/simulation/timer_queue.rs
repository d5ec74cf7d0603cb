//! The priority queue of a simulation's timers.

use super::time::Nanos;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Wake, Waker};

/// Identifies one wait of one call: an attempt, a backoff or a wait in the bulkhead's queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TimerId {
    /// Orders timers that expire at the same time, and distinguishes waits at one `call_index`.
    sequence: u32,
    pub call_index: u32,
}

/// An expiry time and a [`TimerId`], packed so that the heap compares them without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TimerEvent(u128);

impl TimerEvent {
    #[inline]
    fn new(time: Nanos, id: TimerId) -> Self {
        // The bits are inverted because `BinaryHeap` is a max-heap.
        Self(!(u128::from(time) << 64 | u128::from(id.sequence) << 32 | u128::from(id.call_index)))
    }

    #[inline]
    fn unpack(self) -> (Nanos, TimerId) {
        let bits = !self.0;
        ((bits >> 64) as Nanos, TimerId { sequence: (bits >> 32) as u32, call_index: bits as u32 })
    }
}

#[derive(Default)]
pub struct TimerQueue {
    events: BinaryHeap<TimerEvent>,
    last_sequence: u32,
    /// Created with the first waker, so that a simulation without a queue never polls it.
    wakeup_channel: Option<(Sender<TimerId>, Receiver<TimerId>)>,
}

impl TimerQueue {
    #[inline]
    pub fn create_timer_id(&mut self, call_index: u32) -> TimerId {
        self.last_sequence = self.last_sequence.wrapping_add(1);
        TimerId { sequence: self.last_sequence, call_index }
    }

    #[inline]
    pub fn schedule_timer(&mut self, time: Nanos, id: TimerId) {
        self.events.push(TimerEvent::new(time, id));
    }

    #[inline]
    pub fn get_next_expiry(&self) -> Option<Nanos> {
        self.events.peek().map(|event| event.unpack().0)
    }

    /// Removes and returns the earliest timer, if it expires at or before `limit`.
    #[inline]
    pub fn pop_expired(&mut self, limit: Nanos) -> Option<(Nanos, TimerId)> {
        if self.get_next_expiry()? > limit {
            return None;
        }
        self.events.pop().map(TimerEvent::unpack)
    }

    /// Returns a waker that makes [`Self::schedule_wakeups`] schedule `id` a second time.
    pub fn create_waker(&mut self, id: TimerId) -> Waker {
        let (sender, _) = self.wakeup_channel.get_or_insert_with(channel);
        Waker::from(Arc::new(QueueWaker { sender: sender.clone(), id }))
    }

    /// Schedules a timer at `now` for each waker that has been woken.
    #[inline]
    pub fn schedule_wakeups(&mut self, now: Nanos) {
        if let Some((_, receiver)) = &self.wakeup_channel {
            self.events.extend(receiver.try_iter().map(|id| TimerEvent::new(now, id)));
        }
    }
}

struct QueueWaker {
    sender: Sender<TimerId>,
    id: TimerId,
}

impl Wake for QueueWaker {
    fn wake(self: Arc<Self>) {
        // Sending fails only while the driver is being dropped.
        let _ = self.sender.send(self.id);
    }
}
