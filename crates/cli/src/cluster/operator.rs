//! Connects to a cluster and looks up its breakers by name.

use crate::format::format_name_list;
use anyhow::{Result, bail, ensure};
use halfopen::cluster::{Operator, Overview};

#[derive(clap::Args)]
pub struct ConnectionArgs {
    /// The cluster's Redis URL, as in the cluster setting: redis://host:6379, or env:VARIABLE
    #[arg(long = "cluster", env = "HALFOPEN_CLUSTER", hide_env_values = true, value_name = "URL")]
    url: String,
}

impl ConnectionArgs {
    pub fn connect_operator(&self) -> Result<Operator> {
        Ok(Operator::connect(&self.url)?)
    }
}

pub fn parse_breaker_name(text: &str) -> Result<String, &'static str> {
    if text.contains("://") {
        return Err("expected a breaker name; pass the URL with --cluster");
    }
    Ok(text.to_owned())
}

/// Fails if the breaker has no node and no override, which usually means that `name` is misspelled.
pub fn find_breaker(operator: &mut Operator, name: &str) -> Result<Overview> {
    let breaker = operator.breaker(name)?;
    if breaker.order.is_none() && breaker.nodes.is_empty() {
        let names = format_name_list(operator.breakers()?.into_iter().map(|other| other.name));
        ensure!(!names.is_empty(), "no node has a breaker named {name:?}; the cluster is empty");
        bail!("no node has a breaker named {name:?}; available breakers: {names}");
    }
    Ok(breaker)
}
