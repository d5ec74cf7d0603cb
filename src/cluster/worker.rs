//! The background thread. Breakers with the same URL and node name share one, and its connection.

use super::connection::Connection;
use super::error::{ClusterError, ErrorKind};
use super::member::Member;
use super::registration::{Registration, WakeOnDrop, WorkerFlags, WorkerWaker};
use crate::breaker::Breaker;
use crate::clock::{Time, read_system_clock};
use crate::config::{ClusterAddress, ClusterSettings, SecretUrl};
use crate::sync::{Mutex, lock};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{io, process, thread};

/// For connecting, and for each response.
const REDIS_TIMEOUT: Duration = Duration::from_secs(1);
const RECONNECT_DELAY: Duration = Duration::from_millis(300);
const INITIAL_SYNC_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_PARK_DURATION: Duration = Duration::from_secs(1);

static WORKERS: Mutex<Vec<Weak<Worker>>> = Mutex::new(Vec::new());

/// Adds `breaker` to its worker. There is no [`InitialSync`] if Redis is known to be down.
pub(super) fn register_breaker(
    breaker: &Breaker,
    settings: &ClusterSettings,
) -> Result<(Registration, Option<InitialSync>), ClusterError> {
    let worker = Worker::get_or_start(settings).map_err(|error| {
        ClusterError::new(ErrorKind::Connection, format!("cannot start a thread: {error}"))
    })?;
    let (settings, (sync_sender, sync_receiver)) = (Arc::new(settings.clone()), mpsc::channel());
    let _ =
        worker.member_sender.send(Member::new(breaker, &settings, &worker.node_name, sync_sender));
    worker.waker.thread.unpark();
    let is_redis_down = worker.waker.flags.is_redis_down.load(SeqCst);
    let (process_id, waker) = (worker.process_id, WakeOnDrop(worker.waker.clone()));
    let registration = Registration { settings, process_id, _worker: worker, waker };
    Ok((registration, (!is_redis_down).then_some(InitialSync(sync_receiver))))
}

/// Completes when a new member has made its first request.
pub(crate) struct InitialSync(Receiver<()>);

impl InitialSync {
    pub fn wait(self) {
        let _ = self.0.recv_timeout(INITIAL_SYNC_TIMEOUT);
    }
}

/// The thread exits after this is dropped. It is not joined, because it may be blocked on Redis.
#[derive(Debug)]
struct Worker {
    url: SecretUrl,
    node_name: String,
    /// A forked child inherits its parent's workers, but not their threads.
    process_id: u32,
    member_sender: Sender<Member>,
    waker: WorkerWaker,
}

impl Worker {
    fn get_or_start(settings: &ClusterSettings) -> io::Result<Arc<Self>> {
        let ClusterAddress::Url(url) = &settings.address else {
            unreachable!("a variable is resolved before its breaker is created or reloaded");
        };
        let process_id = process::id();
        let node_name = settings.node.clone().unwrap_or_else(|| {
            format!("{}-{process_id}", gethostname::gethostname().to_string_lossy())
        });
        let mut workers = lock(&WORKERS);
        workers.retain(|worker| worker.strong_count() > 0);
        let is_match = |it: &Arc<Self>| {
            (&it.url, &it.node_name, it.process_id) == (url, &node_name, process_id)
        };
        if let Some(worker) = workers.iter().filter_map(Weak::upgrade).find(is_match) {
            return Ok(worker);
        }
        let (member_sender, member_receiver) = mpsc::channel();
        let connection = Connection::new(url, REDIS_TIMEOUT, RECONNECT_DELAY);
        let flags = Arc::<WorkerFlags>::default();
        let thread_flags = Arc::clone(&flags);
        let thread = thread::Builder::new().name("halfopen-redis".to_owned());
        let thread =
            thread.spawn(move || run_worker(connection, &member_receiver, &thread_flags))?;
        let waker = WorkerWaker { thread: thread.thread().clone(), flags };
        let worker =
            Arc::new(Self { url: url.clone(), node_name, process_id, member_sender, waker });
        workers.push(Arc::downgrade(&worker));
        Ok(worker)
    }
}

fn run_worker(mut connection: Connection, member_receiver: &Receiver<Member>, flags: &WorkerFlags) {
    block_signals();
    let (mut members, mut wake_time) = (Vec::new(), Time::ZERO);
    loop {
        let mut first_index = members.len();
        let is_channel_closed = loop {
            match member_receiver.try_recv() {
                Ok(member) => members.push(member),
                Err(error) => break error == TryRecvError::Disconnected,
            }
        };
        // Otherwise only new members run, so that a file of many policies loads in linear time.
        if flags.is_wake_requested.swap(false, SeqCst) || wake_time <= read_system_clock() {
            (first_index, wake_time) = (0, read_system_clock().saturating_add(MAX_PARK_DURATION));
        }
        let run_and_check_left = |member: &mut Member| {
            let next_time = member.run_due_tasks(&mut connection);
            flags.is_redis_down.store(connection.is_down(), SeqCst);
            next_time.inspect(|&time| wake_time = wake_time.min(time)).is_none()
        };
        members.extract_if(first_index.., run_and_check_left).for_each(drop);
        if is_channel_closed && members.is_empty() {
            return;
        }
        thread::park_timeout(wake_time.duration_since(read_system_clock()));
    }
}

/// Leaves signal handling to the program's own threads. This also suppresses the SIGPIPE of a TLS
/// write to a broken socket, which would terminate a C program.
#[allow(unsafe_code, reason = "std has no signal mask")]
fn block_signals() {
    #[cfg(unix)]
    // SAFETY: `sigfillset` initializes the set, and the previous mask is not requested.
    unsafe {
        let mut signals = std::mem::MaybeUninit::uninit();
        libc::sigfillset(signals.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}
