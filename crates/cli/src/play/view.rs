//! Renders the demo as lines of styled text.

use super::bucket_chart::render_bucket_chart;
use super::demo_state::{DemoState, NAIVE_ATTEMPTS};
use super::style::{LABEL_WIDTH, create_line, create_span};
use crate::describe::describe_trip_condition;
use crate::format::{escape_control_chars, format_count, format_number, wrap_text};
use crate::resolved_policy::ResolvedPolicy;
use crate::screen::Line;
use crate::simulation::{Counters, to_seconds};
use crossterm::style::{Color, Stylize};
use halfopen::{Snapshot, State};

const MAX_PROBE_SYMBOLS: u64 = 20;
const LOAD_BAR_WIDTH: usize = 24;
/// The keys and their actions, for each line of the footer.
const KEY_HELP: [&[(&str, &str)]; 2] = [
    &[
        ("s", "success"),
        ("f", "failure"),
        ("t", "traffic"),
        ("↑↓", "failure rate"),
        ("←→", "call rate"),
    ],
    &[("space", "pause"), ("n", "advance 1s"), ("r", "reset"), ("q", "quit")],
];

/// The layout fits 80 columns and 24 rows. Additional rows show more events.
pub fn render_screen(demo: &DemoState<'_>, width: usize, height: usize) -> Vec<Line> {
    let snapshot = demo.get_snapshot();
    let mut lines = vec![render_title(demo), Line::new()];
    lines.extend(render_state(demo.policy, &snapshot, width));
    lines.extend([render_window(demo.policy, &snapshot), render_probes(demo, snapshot.state)]);
    lines.push(Line::new());
    lines.extend(render_bucket_chart(demo, snapshot.totals, width));
    lines.push(Line::new());
    lines.extend(render_traffic(demo));
    lines.push(Line::new());
    lines.extend(render_events(demo));
    lines.resize(height.saturating_sub(KEY_HELP.len()), Line::new());
    lines.extend(KEY_HELP.map(render_key_help));
    lines
}

fn render_title(demo: &DemoState<'_>) -> Line {
    let spans = [
        create_span(escape_control_chars(&demo.policy.name)),
        create_span(format!("   {:.1}s", to_seconds(demo.get_time()))).dim(),
        create_span(if demo.is_paused { "   PAUSED" } else { "" }).bold(),
    ];
    create_line("halfopen", spans)
}

fn render_state(policy: &ResolvedPolicy, snapshot: &Snapshot, width: usize) -> Vec<Line> {
    let render_badge = |state: State, color| {
        let name = state.get_name().replace('_', "-");
        if state == snapshot.state {
            create_span(format!("[ {} ]", name.to_uppercase())).with(color).reverse().bold()
        } else {
            create_span(format!("  {name}  ")).dim()
        }
    };
    let badges = [
        render_badge(State::Closed, Color::Green),
        create_span(" → ").dim(),
        render_badge(State::Open, Color::Red),
        create_span(" ⇄ ").dim(),
        render_badge(State::HalfOpen, Color::Yellow),
    ];
    let text_width = width.saturating_sub(LABEL_WIDTH + 1);
    let mut description = wrap_text(&describe_state(policy, snapshot), text_width);
    // At least two lines, so that the layout does not shift when the state changes.
    description.resize(description.len().max(2), String::new());
    let mut lines = vec![create_line("State", badges)];
    lines.extend(description.into_iter().map(|text| create_line("", [create_span(text)])));
    lines
}

fn describe_state(policy: &ResolvedPolicy, snapshot: &Snapshot) -> String {
    if let Some(remaining) = snapshot.retry_after {
        format!(
            "Rejects calls without contacting the dependency. Probing starts in {:.1}s.",
            remaining.as_secs_f64()
        )
    } else if snapshot.state == State::HalfOpen {
        format!(
            "Admits {} and rejects other calls. Reopens if more than {} fail.",
            format_count(policy.get_text("probes"), "probe"),
            policy.get_text("probe_failures")
        )
    } else if let Some(trip_condition) = describe_trip_condition(policy) {
        format!("Admits calls. Opens when {trip_condition}.")
    } else {
        "Admits calls. No trip rule is set.".to_owned()
    }
}

fn render_window(policy: &ResolvedPolicy, snapshot: &Snapshot) -> Line {
    let window = snapshot.window;
    let failure_rate = match window.failure_rate {
        Some(rate) => format!("{:.0}%", rate * 100.0),
        None => format!("no rate below min_calls={}", policy.get_text("min_calls")),
    };
    let failures = format_number(window.failures as f64);
    let calls = format_count(format_number(window.traffic as f64), "call");
    create_line("Window", [create_span(format!("{failures} of {calls} failed: {failure_rate}"))])
}

fn render_probes(demo: &DemoState<'_>, state: State) -> Line {
    let slot_count = demo.policy.get_count("probes").unwrap_or(0);
    let (sent_count, total_count) = (demo.count_probes_in_round(), demo.count_all_probes());
    let symbols: String = (0..slot_count.min(MAX_PROBE_SYMBOLS))
        .map(|slot| if slot < sent_count { "● " } else { "○ " })
        .collect();
    let symbols = create_span(symbols);
    let symbols = if state == State::HalfOpen { symbols.yellow() } else { symbols.dim() };
    let counts = format!(" {sent_count} of {slot_count} sent this round, {total_count} in total");
    create_line("Probes", [symbols, create_span(counts)])
}

fn render_traffic(demo: &DemoState<'_>) -> [Line; 3] {
    let (call_rate, percent) = (format_number(demo.get_call_rate()), demo.failure_percent);
    let traffic = if demo.is_traffic_on {
        format!("{call_rate} calls/s; {percent}% of attempts fail")
    } else {
        format!("off: t starts {call_rate} calls/s at {percent}% failures; s or f sends one call")
    };
    let [policy_totals, baseline_totals] = demo.get_recent_totals();
    [
        create_line("Traffic", [create_span(traffic)]),
        render_load_bar("Load", &policy_totals, " attempts per call with this policy"),
        render_load_bar("", &baseline_totals, &format!(" with {NAIVE_ATTEMPTS} naive attempts")),
    ]
}

fn render_load_bar(label: &str, totals: &Counters, caption: &str) -> Line {
    let amplification = totals.compute_amplification();
    let fraction = (amplification / f64::from(NAIVE_ATTEMPTS)).min(1.0);
    let bar = "■".repeat((fraction * LOAD_BAR_WIDTH as f64).round() as usize);
    let color = if amplification > 1.2 { Color::Red } else { Color::Green };
    let spans = [
        create_span(format!("{amplification:.2}x ")),
        create_span(format!("{bar:<LOAD_BAR_WIDTH$}")).with(color),
        create_span(caption),
    ];
    create_line(label, spans)
}

fn render_events(demo: &DemoState<'_>) -> impl Iterator<Item = Line> {
    demo.events.iter().enumerate().map(|(index, (time, event))| {
        let time = create_span(format!("{:.1}s  ", to_seconds(*time))).dim();
        create_line(if index == 0 { "Events" } else { "" }, [time, create_span(event.to_string())])
    })
}

fn render_key_help(bindings: &[(&str, &str)]) -> Line {
    let render_binding = |&(key, action): &(&str, &str)| {
        [create_span(key).bold().cyan(), create_span(format!(" {action}   "))]
    };
    bindings.iter().flat_map(render_binding).collect()
}
