//! Drives calls through a policy, and checks that it counts each call and releases each slot.

use super::checks::*;
use super::input::{Input, SettingsScope};
use capi::call::*;
use capi::classify::*;
use capi::policy::*;
use capi::queue::*;
use capi::request::*;
use capi::status::*;
use capi::verdict::*;
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;

struct ActiveCall {
    handle: Option<Box<halfopen_call>>,
    last_step: halfopen_status,
}

pub struct Driver<'a> {
    policy: &'a halfopen_policy,
    calls: Vec<ActiveCall>,
    started_count: u64,
    wake_queue: Box<halfopen_queue>,
}

fn is_finished(step: halfopen_status) -> bool {
    step == HALFOPEN_STEP_DONE || step == HALFOPEN_STEP_STOPPED
}

/// Classifies an arbitrary response, and checks that the three ways to pass its headers agree.
fn classify_next_response(input: &mut Input) -> halfopen_verdict {
    let headers: [Option<CString>; 3] = input.next_value();
    let values =
        headers.each_ref().map(|value| value.as_deref().map_or(std::ptr::null(), CStr::as_ptr));
    let [wait, shed, retried] = values;
    let (protocol, status, verdict) = if input.next_value() {
        let status = input.next_value::<u16>() % 700;
        let verdict = unsafe { halfopen_verdict_http(status, wait, shed, retried) };
        (HALFOPEN_PROTOCOL_HTTP, status.into(), verdict)
    } else {
        let code = input.next_value::<i8>().into();
        (HALFOPEN_PROTOCOL_GRPC, code, unsafe { halfopen_verdict_grpc(code, wait, shed, retried) })
    };
    let data: Vec<u8> = headers.iter().flatten().flat_map(CString::as_bytes).copied().collect();
    let lengths =
        headers.each_ref().map(|value| value.as_ref().map_or(-1, |it| it.count_bytes() as i32));
    let (data, lengths) = (data.as_ptr().cast(), lengths.as_ptr());
    let generic = unsafe { halfopen_classify_response(protocol, status, values.as_ptr(), 3) };
    let packed = unsafe { halfopen_classify_response_packed(protocol, status, data, lengths, 3) };
    // A Retry-After date is relative to the system clock, so the wait may differ between calls.
    for other in [generic, packed] {
        assert_eq!(other as u8, verdict as u8);
        assert!(other.abs_diff(verdict) >> HALFOPEN_VERDICT_WAIT_SHIFT < 60_000);
    }
    verdict
}

fn generate_verdict(input: &mut Input) -> halfopen_verdict {
    let kind_and_flags = input.choose(&[1, 0, 2, 3, 4, 5, 6]) | input.choose(&[0, 0, 8, 16]);
    kind_and_flags | (input.next_duration_ns() >> 20) << HALFOPEN_VERDICT_WAIT_SHIFT
}

impl<'a> Driver<'a> {
    pub fn new(policy: &'a halfopen_policy) -> Self {
        Self { policy, calls: Vec::new(), started_count: 0, wake_queue: halfopen_queue_new() }
    }

    pub fn run_step(&mut self, input: &mut Input) {
        match (input.next_below(16), input.next_index(&self.calls)) {
            (action @ 0..=8, Some(index)) => self.advance_call(input, action, index),
            (9, Some(index)) => halfopen_call_end(self.calls.remove(index).handle),
            (10, _) => {
                let config = input.next_settings(SettingsScope::Policy).to_config();
                is_config_accepted(halfopen_policy_reload(Some(self.policy), Some(&config), None));
            }
            _ => self.begin_call(input),
        }
        self.check_counters();
    }

    fn begin_call(&mut self, input: &mut Input) {
        let key = input.next_value::<bool>().then(|| input.next_key());
        let request = halfopen_request {
            size: size_of::<halfopen_request>() as u32,
            flags: input.choose(&[1, 1, 0, 2, 3]),
            priority: input.next_below(3) as halfopen_priority,
            within_ns: input.next_duration_ns() as i64,
            key_data: key.map_or(std::ptr::null(), |key| key.as_ptr().cast()),
            key_len: key.map_or(0, <[u8]>::len),
        };
        let mut out = MaybeUninit::uninit();
        // The calls are dropped with `self`, which the policy outlives.
        let policy = unsafe { std::ptr::from_ref(self.policy).as_ref() };
        let last_step = unsafe { halfopen_call_begin(policy, &request, Some(&mut out), None) };
        self.calls.push(ActiveCall { handle: unsafe { out.assume_init() }, last_step });
        self.started_count += 1;
    }

    fn advance_call(&mut self, input: &mut Input, action: usize, index: usize) {
        let ActiveCall { handle, last_step } = &mut self.calls[index];
        let call = handle.as_deref_mut();
        let attempt_id = read_value(|out| halfopen_call_get_attempt_id(call.as_deref(), out));
        assert_eq!(attempt_id.is_some(), *last_step == HALFOPEN_STEP_ATTEMPT);
        let step = match action {
            0 => halfopen_call_report(call, classify_next_response(input), None),
            1 if let Some(id) = attempt_id => {
                let verdict = generate_verdict(input);
                let step = halfopen_call_report_attempt(call, id, verdict, None);
                let repeated =
                    halfopen_call_report_attempt(handle.as_deref_mut(), id, verdict, None);
                assert_eq!(repeated, HALFOPEN_NONE, "attempt {id} was reported twice");
                step
            }
            1..=4 => halfopen_call_report(call, generate_verdict(input), None),
            // `halfopen_call_wait` must not block in these steps.
            5 if *last_step == HALFOPEN_STEP_ATTEMPT || is_finished(*last_step) => {
                halfopen_call_wait(call, None)
            }
            5 | 6 => halfopen_call_resume(call, None),
            7 if input.next_value() => halfopen_call_give_up(call),
            7 => halfopen_call_cancel(call),
            _ if input.next_value() => {
                expect_ok(halfopen_call_commit(call));
                *last_step
            }
            _ => {
                let status = halfopen_call_watch(call.as_deref(), 1);
                let queue = Some(&*self.wake_queue);
                assert_eq!(halfopen_call_watch_with_queue(call.as_deref(), queue, 1), status);
                assert!(expect_ok_or(status, HALFOPEN_NONE) || *last_step == HALFOPEN_STEP_QUEUE);
                *last_step
            }
        };
        assert!(step == *last_step || !is_finished(*last_step), "a finished call changed its step");
        let stopped = read_struct(|out| unsafe { halfopen_call_stopped(handle.as_deref(), out) });
        assert_eq!(stopped.is_some(), step == HALFOPEN_STEP_STOPPED);
        *last_step = step;
    }

    fn check_counters(&self) {
        let policy = Some(self.policy);
        let count_calls =
            |step| self.calls.iter().filter(|call| call.last_step == step).count() as u64;
        let [running, sleeping, queued] =
            [HALFOPEN_STEP_ATTEMPT, HALFOPEN_STEP_SLEEP, HALFOPEN_STEP_QUEUE].map(count_calls);
        let finished = count_calls(HALFOPEN_STEP_DONE) + count_calls(HALFOPEN_STEP_STOPPED);
        assert_eq!(running + sleeping + queued + finished, self.calls.len() as u64);
        let snapshot = read_struct(|out| unsafe { halfopen_policy_take_snapshot(policy, out) });
        let snapshot = snapshot.unwrap();
        assert_eq!(snapshot.in_flight, running);
        let occupied = snapshot.bulkhead_active + snapshot.bulkhead_queued;
        assert!((queued..=running + queued).contains(&occupied), "a slot or queue position leaked");
        let stopped_count = snapshot.stopped.iter().sum::<u64>();
        assert_eq!(
            snapshot.answered + stopped_count + running + sleeping + queued,
            self.started_count
        );
    }

    pub fn check_cleanup(mut self) {
        self.calls.drain(..).for_each(|call| halfopen_call_end(call.handle));
        self.check_counters();
        let get_stopped_count = |guard| {
            read_value(|out| halfopen_policy_get_stopped_count(Some(self.policy), guard, out))
        };
        assert!((0..).map_while(get_stopped_count).sum::<u64>() <= self.started_count);
    }
}
