//! The output of a subcommand.

use std::io::{self, Write};

/// A subcommand's result in both output formats.
pub struct CommandOutput {
    pub text: String,
    pub json: serde_json::Value,
}

impl CommandOutput {
    pub fn print(&self, as_json: bool) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        if as_json { writeln!(stdout, "{:#}", self.json) } else { write!(stdout, "{}", self.text) }
    }
}
