//! Loopback ports with no listener.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{iter, process};

/// A Redis Cluster node also listens on its port plus this offset.
const CLUSTER_BUS_OFFSET: u16 = 10_000;

/// Returns a loopback address that refuses connections: its port was bound and then closed.
pub fn find_closed_address() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, find_free_port()).into()
}

/// Returns a loopback port that was just bound and closed, as was its Redis Cluster bus port.
///
/// The port is below the ephemeral range, so the kernel does not assign it to another socket while
/// it is closed, for example while a server restarts.
pub fn find_free_port() -> u16 {
    static CANDIDATE_COUNT: AtomicU32 = AtomicU32::new(0);
    let next_offset = || (process::id() * 101 + CANDIDATE_COUNT.fetch_add(1, Relaxed)) % 10_000;
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    iter::repeat_with(|| 12_000 + next_offset() as u16)
        .take(10_000)
        .find(|&port| is_free(port) && is_free(port + CLUSTER_BUS_OFFSET))
        .expect("no free loopback port in 12000..22000")
}
