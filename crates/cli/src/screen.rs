//! Full-screen terminal output and key input, for `play` and `status --watch`.

use anyhow::{Result, ensure};
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::style::{PrintStyledContent, StyledContent};
use crossterm::terminal::{self, Clear, ClearType, DisableLineWrap, EnableLineWrap};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{execute, queue};
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

pub type Line = Vec<StyledContent<String>>;

pub enum Key {
    Quit,
    Other(KeyCode),
}

/// The terminal's alternate screen in raw mode. Dropping it restores the terminal.
pub struct Screen {
    previous_lines: Vec<Line>,
}

impl Screen {
    pub fn is_available() -> bool {
        io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    pub fn new() -> Result<Self> {
        ensure!(Self::is_available(), "standard input and standard output must be a terminal");
        terminal::enable_raw_mode()?;
        let screen = Self { previous_lines: Vec::new() };
        execute!(io::stdout(), EnterAlternateScreen, DisableLineWrap, Hide)?;
        Ok(screen)
    }

    /// Calls `render_lines` with the terminal's width and height, and writes the lines that changed.
    pub fn draw_frame(
        &mut self,
        render_lines: impl FnOnce(usize, usize) -> Vec<Line>,
    ) -> Result<()> {
        let (width, height) = terminal::size()?;
        let mut lines = render_lines(width.into(), height.into());
        lines.resize(height.into(), Line::new());
        let mut frame = Vec::new();
        for (row, line) in (0..).zip(&lines) {
            if self.previous_lines.get(usize::from(row)) != Some(line) {
                queue!(frame, MoveTo(0, row), Clear(ClearType::CurrentLine))?;
                line.iter().try_for_each(|span| queue!(frame, PrintStyledContent(span.clone())))?;
            }
        }
        self.previous_lines = lines;
        io::stdout().write_all(&frame)?;
        Ok(io::stdout().flush()?)
    }

    /// Waits up to `timeout` for a terminal event, and returns its key if it is a key press.
    pub fn poll_key(&mut self, timeout: Duration) -> Result<Option<Key>> {
        if !event::poll(timeout)? {
            return Ok(None);
        }
        let event = event::read()?;
        if matches!(event, event::Event::Resize(..)) {
            self.previous_lines.clear();
        }
        Ok(event.as_key_press_event().map(|key| match (key.code, key.modifiers) {
            (KeyCode::Char('q' | 'Q') | KeyCode::Esc, _) => Key::Quit,
            (KeyCode::Char('c' | 'd'), KeyModifiers::CONTROL) => Key::Quit,
            (code, _) => Key::Other(code),
        }))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // An error means that the terminal is closed, so there is nothing to restore.
        let _ = execute!(io::stdout(), Show, EnableLineWrap, LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}
