//! Applies a mutant to a copy of the repository, and runs its model.

use crate::mutant::Mutant;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

/// Everything that the models need to build. `test-support` inherits from the root manifest.
const COPIED_PATHS: [&str; 4] = ["src", "loom-tests", "crates/test-support", "Cargo.toml"];

pub struct Runner {
    source_directory: PathBuf,
    /// Separate from the models' own, so that cargo never reuses a mutated build for them.
    target_directory: PathBuf,
}

impl Runner {
    /// Copies the sources into `loom-tests/target/mutants`, replacing any earlier copy.
    pub fn new(repository_root: &Path) -> io::Result<Self> {
        let output_directory = repository_root.join("loom-tests/target/mutants");
        let source_directory = output_directory.join("copy");
        if source_directory.exists() {
            fs::remove_dir_all(&source_directory)?;
        }
        for path in COPIED_PATHS {
            copy_recursively(&repository_root.join(path), &source_directory.join(path))?;
        }
        Ok(Self { source_directory, target_directory: output_directory.join("build") })
    }

    /// The inner error explains why `mutant` was not caught.
    pub fn run_mutant(&self, mutant: &Mutant) -> io::Result<Result<(), String>> {
        let Mutant { file, original, replacement, .. } = mutant;
        let path = self.source_directory.join("src").join(file);
        let source = fs::read_to_string(&path)?;
        let match_count = source.matches(original).count();
        if match_count != 1 {
            return Ok(Err(format!(
                "expected 1 match of {original:?} in src/{file}, found {match_count}"
            )));
        }
        fs::write(&path, source.replace(original, &replacement.replace("$0", original)))?;
        let output = self.run_model(mutant.model);
        fs::write(&path, source)?;
        Ok(check_failure(mutant, &output?))
    }

    fn run_model(&self, model: &str) -> io::Result<Output> {
        Command::new(env!("CARGO"))
            .args(["test", "--quiet", "--lib", "--", "--nocapture", "--exact", model])
            .current_dir(self.source_directory.join("loom-tests"))
            .env("CARGO_TARGET_DIR", &self.target_directory)
            .env("RUSTFLAGS", "--allow=warnings")
            .env("RUST_BACKTRACE", "0")
            .env_remove("HALFOPEN_SOAK")
            .output()
    }
}

/// Checks that the first panic in `output` is the assertion that `mutant` names.
fn check_failure(mutant: &Mutant, output: &Output) -> Result<(), String> {
    let stderr = String::from_utf8_lossy(&output.stderr);
    match stderr.lines().skip_while(|line| !line.contains("panicked at")).nth(1) {
        Some(message) if message.contains(mutant.assertion) => Ok(()),
        Some(message) => Err(format!("expected {:?}, got {message:?}", mutant.assertion)),
        None if output.status.success() => Err(format!("{} did not fail", mutant.model)),
        None => Err(format!("cargo test failed without a panic:\n{stderr}")),
    }
}

/// Skips `target` directories. Preserves modification times, so that cargo rebuilds only what has
/// changed since the previous run.
fn copy_recursively(source: &Path, destination: &Path) -> io::Result<()> {
    if source.is_file() {
        fs::copy(source, destination)?;
        return fs::File::open(destination)?.set_modified(source.metadata()?.modified()?);
    }
    fs::create_dir_all(destination)?;
    for entry in source.read_dir()? {
        let name = entry?.file_name();
        if name != "target" {
            copy_recursively(&source.join(&name), &destination.join(&name))?;
        }
    }
    Ok(())
}
