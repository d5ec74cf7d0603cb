//! `Registry::watch`, with the file replacement patterns of Kubernetes and of editors.

use crate::fixture::{format_config_file, read_metric};
use halfopen::{ConfigFile, Registry, Watch};
use halfopen_test_support::SECOND;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use tempfile::TempDir;

struct WatchedRegistry {
    registry: Registry,
    watch: Watch,
    loads: Receiver<Result<String, String>>,
}

fn format_file_with_limit(limit: u64) -> String {
    format_config_file(&format!("bulkhead={limit}"))
}

fn create_config_file() -> (TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("halfopen.toml");
    fs::write(&path, format_file_with_limit(1)).unwrap();
    (directory, path)
}

impl WatchedRegistry {
    fn new(path: &Path) -> Self {
        let (registry, (sender, loads)) = (Registry::new(), mpsc::channel());
        let watch = registry.watch(path, move |result| {
            _ = sender.send(result.map(str::to_owned).map_err(ToString::to_string));
            assert!(result.is_ok(), "a callback that panics must not end the watch");
        });
        let watched = Self { watch: watch.unwrap(), registry, loads };
        assert_eq!(watched.get_bulkhead_limit(), 1);
        watched
    }

    fn get_bulkhead_limit(&self) -> u64 {
        self.registry.policy("a").unwrap().snapshot().bulkhead_limit.unwrap()
    }

    #[track_caller]
    fn receive_load_result(&self) -> Result<String, String> {
        self.loads.recv_timeout(60 * SECOND).unwrap()
    }

    /// Skips errors: under load, the watcher may read the file while it is being replaced.
    #[track_caller]
    fn assert_reloads_to(&self, limit: u64) {
        let version =
            std::iter::repeat_with(|| self.receive_load_result()).find_map(Result::ok).unwrap();
        assert_eq!(
            version,
            ConfigFile::parse("", &format_file_with_limit(limit)).unwrap().version()
        );
        assert_eq!(
            read_metric(&self.registry, &format!("config_info{{version={version:?}}}")),
            Some(1.0)
        );
        assert_eq!(self.get_bulkhead_limit(), limit);
    }
}

#[test]
#[cfg(unix)]
fn detects_a_kubernetes_config_map_update() {
    use std::os::unix::fs::symlink;
    let directory = TempDir::new().unwrap();
    let resolve_path = |name: &str| directory.path().join(name);
    let publish = |limit| {
        let version = format!("..{limit}");
        fs::create_dir(resolve_path(&version)).unwrap();
        fs::write(resolve_path(&version).join("halfopen.toml"), format_file_with_limit(limit))
            .unwrap();
        symlink(&version, resolve_path("..data_tmp")).unwrap();
        fs::rename(resolve_path("..data_tmp"), resolve_path("..data")).unwrap();
    };
    publish(1);
    symlink("..data/halfopen.toml", resolve_path("halfopen.toml")).unwrap();
    let watched = WatchedRegistry::new(&resolve_path("halfopen.toml"));
    for limit in [2, 3] {
        publish(limit);
        fs::remove_dir_all(resolve_path(&format!("..{}", limit - 1))).unwrap();
        watched.assert_reloads_to(limit);
    }
}

#[test]
fn detects_a_replaced_file_with_the_same_size_and_mtime() {
    let (_directory, path) = create_config_file();
    let (watched, backup) = (WatchedRegistry::new(&path), path.with_extension("toml~"));
    fs::rename(&path, &backup).unwrap();
    fs::write(&path, format_file_with_limit(2)).unwrap();
    let original_mtime = fs::metadata(&backup).unwrap().modified().unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(original_mtime).unwrap();
    watched.assert_reloads_to(2);
}

#[test]
fn missing_or_invalid_file_is_reported_once_and_keeps_the_last_valid_config() {
    let (_directory, path) = create_config_file();
    let watched = WatchedRegistry::new(&path);
    fs::remove_file(&path).unwrap();
    assert!(watched.receive_load_result().unwrap_err().starts_with(path.to_str().unwrap()));
    assert_eq!(watched.loads.recv_timeout(SECOND), Err(RecvTimeoutError::Timeout));

    fs::write(path.with_extension("new"), format_file_with_limit(0)).unwrap();
    fs::rename(path.with_extension("new"), &path).unwrap();
    assert!(
        watched
            .receive_load_result()
            .unwrap_err()
            .contains("halfopen.toml:2: policy \"a\": bulkhead:")
    );
    assert_eq!(
        (watched.get_bulkhead_limit(), read_metric(&watched.registry, "config_refused")),
        (1, Some(1.0))
    );

    fs::write(&path, format_file_with_limit(1)).unwrap();
    watched.assert_reloads_to(1);
    assert_eq!(read_metric(&watched.registry, "config_refused"), Some(0.0));
}

#[test]
fn watcher_stops_on_drop_of_watch_or_registry_and_does_not_start_on_error() {
    let (directory, path) = create_config_file();
    let WatchedRegistry { registry, watch, loads } = WatchedRegistry::new(&path);
    drop(watch);
    assert_eq!(loads.try_recv(), Err(TryRecvError::Disconnected));
    assert!(registry.watch(directory.path(), |_| ()).is_err());

    let WatchedRegistry { registry, watch: _watch, loads } = WatchedRegistry::new(&path);
    drop(registry);
    assert_eq!(loads.recv_timeout(60 * SECOND), Err(RecvTimeoutError::Disconnected));
}
