//! Schedule exploration with loom.

use crate::thread;
use loom::sync::atomic::AtomicU64;
use std::cell::{Cell, RefCell};
use std::mem;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// loom's default stack is too small for unoptimised code.
const STACK_SIZE_WORDS: usize = 1 << 15;

/// Determines which stores a load may observe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryModel {
    /// Only the latest store. Executions are fewer and faster, which allows more preemptions.
    SequentiallyConsistent,
    /// Any store that the load's ordering permits in loom's C++11 model.
    Weak,
}

thread_local! {
    /// `None` outside [`explore_schedules`].
    static MEMORY_MODEL: Cell<Option<MemoryModel>> = const { Cell::new(None) };
    static HAS_THREE_THREADS: Cell<bool> = const { Cell::new(false) };
    static IS_PRIORITY_REVERSED: Cell<bool> = const { Cell::new(false) };
    /// Present during [`run_race`]. See [`insert_preemption_point`].
    static CONFLICT_COUNTER: RefCell<Option<Rc<AtomicU64>>> = const { RefCell::new(None) };
}

pub(crate) fn is_memory_weak() -> bool {
    MEMORY_MODEL.get() == Some(MemoryModel::Weak)
}

pub(crate) fn is_exploring() -> bool {
    MEMORY_MODEL.get().is_some()
}

/// Makes loom consider a thread switch here.
///
/// loom tracks only the last access to each atomic, so its partial-order reduction skips the race
/// between a load and another thread's load-then-CAS. Incrementing one shared counter makes every
/// pair of steps conflict. The increment is `Relaxed`, so it adds no happens-before edge.
pub(crate) fn insert_preemption_point() {
    if let Some(counter) = CONFLICT_COUNTER.with_borrow(Clone::clone) {
        counter.fetch_add(1, Relaxed);
    }
}

/// Runs `model` for every schedule with at most `max_preemptions` preemptions, and for every value
/// that `memory_model` lets each load return.
pub fn explore_schedules(
    memory_model: MemoryModel,
    max_preemptions: usize,
    model: impl Fn() + Send + Sync + 'static,
) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(max_preemptions);
    builder.max_branches = 10_000;
    // loom reads these limits from the environment, and reports success when it reaches one.
    (builder.max_duration, builder.max_permutations) = (None, None);
    let model = Arc::new(model);
    MEMORY_MODEL.set(Some(memory_model));
    HAS_THREE_THREADS.set(false);
    // At the preemption bound, loom does not branch on which thread runs after one exits: it picks
    // the oldest of those with the fewest yields. The second pass reverses that priority.
    for is_reversed in [false, true] {
        if is_reversed && !HAS_THREE_THREADS.get() {
            break;
        }
        IS_PRIORITY_REVERSED.set(is_reversed);
        let model = model.clone();
        builder.check(move || {
            let model = model.clone();
            let lower_priority = move || is_reversed.then(loom::thread::yield_now);
            let first_thread = spawn_thread(0, move || {
                lower_priority();
                model();
            });
            // Keeps this thread runnable, so that `first_thread` can yield before the race starts.
            lower_priority();
            first_thread.join().expect("loom propagates panics before join returns");
        });
    }
    MEMORY_MODEL.set(None);
}

/// Runs two or three `jobs` concurrently, the first on the calling thread, and joins them.
pub fn run_race<'a>(jobs: impl IntoIterator<Item = Box<dyn FnOnce() + 'a>>) {
    let mut jobs = jobs.into_iter();
    let first_job = jobs.next().expect("jobs is empty");
    let mut other_jobs: Vec<_> = jobs.zip(thread::get_id() + 1..).collect();
    assert!(other_jobs.len() <= 2, "two passes cover the priorities of at most 3 threads");
    HAS_THREE_THREADS.set(HAS_THREE_THREADS.get() || other_jobs.len() == 2);
    if IS_PRIORITY_REVERSED.get() {
        other_jobs.reverse();
    }
    CONFLICT_COUNTER.set(Some(AtomicU64::new(0).into()));
    let handles = other_jobs.into_iter().map(|(job, thread_id)| {
        // SAFETY: the thread is joined below. After a panic, loom never resumes it.
        let job = unsafe { mem::transmute::<Box<dyn FnOnce() + 'a>, Box<dyn FnOnce()>>(job) };
        spawn_thread(thread_id, job)
    });
    let handles: Vec<_> = handles.collect();
    first_job();
    for handle in handles {
        thread::run_unmeasured(|| {
            handle.join().expect("loom propagates panics before join returns")
        });
    }
    CONFLICT_COUNTER.set(None);
}

fn spawn_thread(thread_id: usize, job: impl FnOnce() + 'static) -> loom::thread::JoinHandle<()> {
    struct AssertSend<F>(F);
    // SAFETY: loom's threads are coroutines on one OS thread.
    unsafe impl<F> Send for AssertSend<F> {}

    let job = AssertSend(job);
    let run_job = move || {
        thread::reset_state(thread_id);
        ({ job }.0)();
    };
    let builder = loom::thread::Builder::new().stack_size(STACK_SIZE_WORDS);
    builder.spawn(run_job).expect("loom's spawn is infallible")
}
