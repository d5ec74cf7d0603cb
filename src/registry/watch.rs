//! Reloads a config file when it changes.

use super::file::{FileError, read_config_text};
use super::handle::{Registry, RegistryInner};
use crate::events::ignore_panic;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A change takes effect within two intervals.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

impl Registry {
    /// Loads the config file at `path`, and reloads it within a second of each change, until the
    /// watch or the registry is dropped. It reads by path, so it follows a replaced symlink.
    ///
    /// `on_load` receives the version or the error of each reload. An error leaves the last valid
    /// settings active, and is reported in the metrics.
    pub fn watch(
        &self,
        path: impl AsRef<Path>,
        on_load: impl FnMut(Result<&str, &FileError>) + Send + 'static,
    ) -> Result<Watch, FileError> {
        // The working directory may change, but symlinks must stay unresolved.
        let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned());
        let text = read_config_text(&path);
        self.load_read_result(&path, &text)?;
        let (stop_sender, stop_receiver) = mpsc::channel();
        let registry = Arc::downgrade(&self.inner);
        let thread = thread::spawn(move || {
            poll_config_file(&registry, &path, text, &stop_receiver, on_load)
        });
        Ok(Watch(Some((stop_sender, thread))))
    }
}

/// Compares contents, because modification times and inodes are unreliable on mounted volumes.
fn poll_config_file(
    registry: &Weak<RegistryInner>,
    path: &Path,
    mut loaded_text: Result<String, FileError>,
    stop_receiver: &Receiver<()>,
    mut on_load: impl FnMut(Result<&str, &FileError>),
) {
    let mut previous_text = loaded_text.clone();
    while stop_receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
        && let Some(registry) = registry.upgrade().map(|inner| Registry { inner })
    {
        let text = read_config_text(path);
        // A partly written file can be valid, so two consecutive reads must agree.
        if text != loaded_text && text == previous_text {
            let result = registry.load_read_result(path, &text);
            ignore_panic(|| on_load(result.as_deref()));
            loaded_text.clone_from(&text);
        }
        previous_text = text;
    }
}

/// Keeps a registry watching its config file. Dropping it stops the polling thread.
#[derive(Debug)]
#[must_use = "the file is watched only until this is dropped"]
pub struct Watch(Option<(Sender<()>, JoinHandle<()>)>);

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((stop_sender, thread)) = self.0.take() {
            drop(stop_sender);
            // `on_load` may drop the watch, and a thread cannot join itself.
            if thread.thread().id() != thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}
