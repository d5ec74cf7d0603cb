//! Fixtures and assertions.

mod assertions;
mod cluster_fixture;
mod terminal;
mod working_directory;

pub use assertions::{assert_contains_all, assert_near, wait_for_text};
pub use cluster_fixture::ClusterFixture;
pub use terminal::Terminal;
pub use working_directory::WorkingDirectory;
