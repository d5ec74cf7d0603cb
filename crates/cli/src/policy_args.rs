//! The arguments that select policies for `simulate`, `replay` and `play`.

use crate::format::format_name_list;
use crate::resolved_policy::ResolvedPolicy;
use crate::value_parsers::parse_setting;
use anyhow::{Context, Result, ensure};
use halfopen::{Config, ConfigFile};
use std::path::PathBuf;

const MAX_POLICIES: usize = 6;

#[derive(clap::Args)]
#[command(next_help_heading = "Policies")]
pub struct PolicyArgs {
    /// Config files to compare [default: one policy with the default settings]
    #[arg(value_name = "CONFIG")]
    config_paths: Vec<PathBuf>,
    /// Select a policy by name; may be repeated
    #[arg(short = 'p', long = "policy", value_name = "NAME", requires = "config_paths")]
    selected_names: Vec<String>,
    /// Override a setting in every policy, as in --set open_for=10s
    #[arg(short = 's', long = "set", value_name = "NAME=VALUE", value_parser = parse_setting)]
    overrides: Vec<(String, String)>,
}

impl PolicyArgs {
    /// Returns the selected policies with the `--set` overrides applied.
    pub fn resolve_policies(&self) -> Result<Vec<ResolvedPolicy>> {
        let apply_overrides = |(name, config): (String, Config)| {
            let overrides = self.overrides.iter().map(|(name, value)| (&**name, &**value));
            ResolvedPolicy::new(&name, config, overrides).context("--set")
        };
        self.read_selected_configs()?.into_iter().map(apply_overrides).collect()
    }

    /// Returns each selected config with its display name.
    fn read_selected_configs(&self) -> Result<Vec<(String, Config)>> {
        if self.config_paths.is_empty() {
            let name = if self.overrides.is_empty() { "default policy" } else { "your policy" };
            return Ok(vec![(name.to_owned(), Config::default())]);
        }
        let (mut selected, mut all_names) = (Vec::new(), Vec::new());
        for path in &self.config_paths {
            for (name, config) in ConfigFile::read(path)?.policies() {
                all_names.push(name.to_owned());
                if self.is_selected(name) {
                    let display_name = match self.config_paths.len() {
                        1 => name.to_owned(),
                        _ => format!("{name} ({})", path.display()),
                    };
                    selected.push((display_name, config.clone()));
                }
            }
        }
        self.selected_names.iter().try_for_each(|name| require_policy(name, &all_names))?;
        ensure!(
            selected.len() <= MAX_POLICIES,
            "at most {MAX_POLICIES} policies can be compared; select with --policy from: {}",
            format_name_list(&all_names)
        );
        Ok(selected)
    }

    fn is_selected(&self, name: &str) -> bool {
        self.selected_names.is_empty() || self.selected_names.iter().any(|other| other == name)
    }
}

/// Fails unless the `--policy` value `name` is in `all_names`.
pub fn require_policy(name: &str, all_names: &[String]) -> Result<()> {
    ensure!(
        all_names.iter().any(|other| other == name),
        "no policy named {name:?}; available policies: {}",
        format_name_list(all_names)
    );
    Ok(())
}
