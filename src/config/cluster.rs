//! A breaker's validated cluster settings.

use super::error::{ConfigError, ensure};
use super::explicit::Config;
use super::table::{ClusterValues, ExplicitValues};
use super::types::ClusterAddress;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClusterSettings {
    pub address: ClusterAddress,
    pub name: String,
    pub node: Option<String>,
}

impl ClusterSettings {
    pub(super) fn new(explicit: &ExplicitValues) -> Result<Option<Box<Self>>, ConfigError> {
        let ClusterValues { cluster, cluster_name: name, cluster_node: node } =
            ClusterValues::new(explicit);
        let Some(address) = cluster else { return Ok(None) };
        let message = "needs cluster_name too: the dependency's name on every node";
        ensure(!name.is_empty(), "cluster", || message)?;
        Ok(Some(Box::new(Self { address, name, node: Some(node).filter(|node| !node.is_empty()) })))
    }
}

impl Config {
    /// The value of the `cluster` setting, unless it is off.
    #[cfg(feature = "cluster")]
    pub(crate) fn get_cluster_address(&self) -> Option<&ClusterAddress> {
        self.values.cluster.as_ref()?.as_ref()
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn set_cluster_url(&mut self, url: super::types::SecretUrl) {
        self.values.cluster = Some(Some(ClusterAddress::Url(url)));
    }

    /// Sets `cluster_name` if a cluster needs it and it has no value.
    #[cfg(feature = "toml")]
    pub(crate) fn set_default_cluster_name(&mut self, name: &str) {
        if self.values.is_clustered() && self.values.cluster_name.is_none() {
            // If `name` is not a valid label, validation reports that `cluster_name` is missing.
            let _ = self.set("cluster_name", name);
        }
    }
}
