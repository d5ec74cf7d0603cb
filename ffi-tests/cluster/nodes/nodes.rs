//! The node program in Rust. `README.md` defines the protocol.

use halfopen::{Breaker, Cause, Event, State};
use halfopen_test_support::parse_config;
use std::time::Duration;
use std::{env, io, process, thread};

fn print_event(node: &str, event: &Event) {
    let to = match event.to {
        State::Open => "open",
        State::Closed => "closed",
        _ => "other",
    };
    let cause = match event.cause {
        Cause::PeerPassed | Cause::PeerFailed | Cause::Ordered => event.cause.name(),
        _ => "own",
    };
    println!("event {node} {to} {cause}");
}

fn call_dependency(node: &str) -> Result<(), ()> {
    println!("call {node}");
    let Some(Ok(response)) = io::stdin().lines().next() else { process::exit(0) };
    if response == "ok" { Ok(()) } else { Err(()) }
}

fn main() {
    let args: Vec<_> = env::args().collect();
    let config = parse_config(&args[3..].join(" "));
    let create_node = |index: u32| {
        let node = format!("{}-{index}", args[2]);
        let breaker =
            Breaker::builder().config(config.clone()).cluster_node(&node).build().unwrap();
        let name = node.clone();
        breaker.on_event(move |event| print_event(&name, event));
        (node, breaker)
    };
    let nodes: Vec<_> = (0..args[1].parse().unwrap()).map(create_node).collect();
    loop {
        for (node, breaker) in &nodes {
            _ = breaker.call(|| call_dependency(node));
        }
        thread::sleep(Duration::from_millis(100));
    }
}
