//! Use after `fork`. The child inherits a breaker whose other callers are permanently suspended
//! at arbitrary instructions, so this also tests C3 on OS threads.

#![allow(unsafe_code)]

use crate::fixture::{run_on_threads, serialize_test};
use halfopen::{Breaker, Outcome, Percent, Reason, State, Window};
use halfopen_test_support::{SECOND, record_call, scale_count};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::os::unix::process::ExitStatusExt;
use std::panic::{UnwindSafe, catch_unwind};
use std::process::ExitStatus;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{ptr, thread};

const CALLS_PER_THREAD: u64 = 2000;
const OPEN_FOR: Duration = Duration::from_millis(2);

#[test]
fn child_process_can_use_a_breaker_forked_during_concurrent_calls() {
    let _test_lock = serialize_test();
    let builder = Breaker::builder().window(Window::Time(OPEN_FOR * 5)).consecutive_failures(5);
    let builder = builder.slow_rate(Percent(100.0)).slow_after(SECOND * 3600);
    let breaker = builder.open_for(OPEN_FOR).probe_timeout(OPEN_FOR).build().unwrap();
    let (done, mut failed_status) = (AtomicBool::new(false), None);
    let run_caller = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        while !done.load(Relaxed) {
            record_call(
                &breaker,
                if rng.u8(..8) == 0 { Outcome::Failure } else { Outcome::Success },
            );
        }
    };
    run_on_threads(3, run_caller, || {
        let mut exit_statuses =
            (0..scale_count(40, 3000)).map(|_| run_in_child_process(|| run_outage_cycle(&breaker)));
        failed_status = exit_statuses.find(|status| !status.success());
        done.store(true, Relaxed);
    });
    assert_eq!(failed_status.map(|status| status.to_string()), None);
}

fn run_outage_cycle(breaker: &Breaker) {
    // The inherited breaker can be in any state, with a probe in flight that never completes.
    while breaker.state() != State::Closed {
        record_call(breaker, Outcome::Success);
    }
    let initial_totals = breaker.snapshot().totals;
    record_successes_on_four_threads(breaker);
    assert_eq!(
        breaker.snapshot().totals.successes - initial_totals.successes,
        4 * CALLS_PER_THREAD
    );

    for _ in 0..5 {
        assert!(record_call(breaker, Outcome::Failure));
    }
    assert_ne!(breaker.state(), State::Closed);
    thread::sleep(OPEN_FOR);
    assert_eq!(breaker.state(), State::HalfOpen);
    assert!(record_call(breaker, Outcome::Success));
    assert_eq!(breaker.state(), State::Closed);
    breaker.force_open();
    assert_eq!(breaker.try_acquire().unwrap_err().reason(), Reason::Forced);
}

/// Uses pthreads, because `thread::spawn` takes locks that the fork may have left held.
fn record_successes_on_four_threads(breaker: &Breaker) {
    extern "C" fn record_successes(breaker: *mut c_void) -> *mut c_void {
        // SAFETY: the argument is a breaker that outlives this thread.
        let breaker = unsafe { &*breaker.cast::<Breaker>() };
        (0..CALLS_PER_THREAD).for_each(|_| _ = record_call(breaker, Outcome::Success));
        ptr::null_mut()
    }
    let argument = ptr::from_ref(breaker).cast_mut().cast();
    // SAFETY: `pthread_create` initializes the handle whenever it returns 0.
    let threads = [(); 3].map(|()| unsafe {
        let mut thread = MaybeUninit::uninit();
        assert_eq!(
            libc::pthread_create(thread.as_mut_ptr(), ptr::null(), record_successes, argument),
            0
        );
        thread.assume_init()
    });
    record_successes(argument);
    for thread in threads {
        // SAFETY: each thread is joined once.
        assert_eq!(unsafe { libc::pthread_join(thread, ptr::null_mut()) }, 0);
    }
}

/// Runs `operation` in a forked process. `SIGALRM` terminates it after 60 s.
fn run_in_child_process(operation: impl FnOnce() + UnwindSafe) -> ExitStatus {
    // SAFETY: the child ends with `_exit`, so it runs none of the parent's code or destructors.
    unsafe {
        let (child, mut status) = (libc::fork(), 0);
        if child == 0 {
            libc::alarm(60);
            libc::_exit(catch_unwind(operation).is_err().into());
        }
        assert!(child > 0 && libc::waitpid(child, &mut status, 0) == child);
        ExitStatus::from_raw(status)
    }
}
