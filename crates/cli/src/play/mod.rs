//! `halfopen play`: an interactive demo of one policy.

mod bucket_chart;
mod demo_state;
mod style;
mod view;

use crate::policy_args::PolicyArgs;
use crate::resolved_policy::ResolvedPolicy;
use crate::screen::{Key, Screen};
use crate::simulation::{Deployment, to_nanos};
use anyhow::{Result, bail};
use demo_state::{DemoState, NAIVE_ATTEMPTS};
use std::time::{Duration, Instant};

const FRAME_INTERVAL: Duration = Duration::from_millis(50);
/// Limits the simulated time per frame, so that time spent suspended is skipped.
const MAX_FRAME_DURATION: Duration = Duration::from_millis(500);

/// Run a breaker interactively in the terminal
///
/// Send successes and failures from the keyboard, or generate traffic and change its failure rate.
/// The screen shows the state, the window's buckets, the probes and the load that retries add.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policies: PolicyArgs,
}

pub fn run_command(args: &Args) -> Result<()> {
    let [policy] = &args.policies.resolve_policies()?[..] else {
        bail!("play requires exactly one policy; select it with --policy");
    };
    let baseline = ResolvedPolicy::create_baseline("", NAIVE_ATTEMPTS)?;
    let deployments = [policy, &baseline].map(Deployment::with_one_pod);
    let mut demo = DemoState::new(policy, &deployments);
    let mut screen = Screen::new()?;
    loop {
        let frame_start = Instant::now();
        screen.draw_frame(|width, height| view::render_screen(&demo, width, height))?;
        let key = screen.poll_key(FRAME_INTERVAL)?;
        if !demo.is_paused {
            demo.advance_time(to_nanos(frame_start.elapsed().min(MAX_FRAME_DURATION)));
        }
        match key {
            Some(Key::Quit) => return Ok(()),
            Some(Key::Other(code)) => demo.handle_key(code),
            None => {}
        }
    }
}
