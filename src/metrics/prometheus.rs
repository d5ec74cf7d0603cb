//! Prometheus's text format, version 0.0.4.

use super::families::{MetricFamily, MetricKind, Metrics, Row};
use std::fmt::{self, Write};

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for MetricFamily { name, help, kind, rows } in self.families() {
            let kind = match kind {
                MetricKind::Counter => "counter",
                MetricKind::Gauge => "gauge",
                MetricKind::Histogram => "histogram",
            };
            writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
            for Row { suffix, labels, value } in rows {
                [*name, suffix].into_iter().try_for_each(|part| f.write_str(part))?;
                for (index, (label, label_value)) in labels.iter().enumerate() {
                    let separator = if index == 0 { "{" } else { "," };
                    [separator, label, "=\""].into_iter().try_for_each(|part| f.write_str(part))?;
                    write_escaped(label_value, f)?;
                    f.write_char('"')?;
                }
                writeln!(f, "{} {value}", if labels.is_empty() { "" } else { "}" })?;
            }
        }
        Ok(())
    }
}

/// The format has these three escapes, and allows every other character verbatim.
fn write_escaped(label_value: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if !label_value.bytes().any(|byte| matches!(byte, b'\\' | b'"' | b'\n')) {
        return f.write_str(label_value);
    }
    label_value.chars().try_for_each(|character| match character {
        '\\' => f.write_str(r"\\"),
        '"' => f.write_str(r#"\""#),
        '\n' => f.write_str(r"\n"),
        other => f.write_char(other),
    })
}
