//! Collects the metrics of a registry's entries, and defines those of its config file.

use super::handle::{Component, Contents, LoadStats, Registry};
use crate::breaker::metrics::{add_breaker_metrics, add_call_metrics};
use crate::keyed::metrics::{KeyStats, add_key_metrics};
use crate::metrics::MetricKind::{Counter, Gauge};
use crate::metrics::{Metrics, Named};
use crate::policy::metrics::add_policy_metrics;
use crate::sync::lock;

impl Registry {
    /// Reads every metric, without blocking any call, in time proportional to the number of policies
    /// and keys.
    pub fn metrics(&self) -> Metrics {
        let Contents { entries, load_stats } = lock(&self.inner.contents).clone();
        let (mut breakers, mut totals, mut keyed, mut policies) = (vec![], vec![], vec![], vec![]);
        let mut is_in_file = vec![];
        for (name, entry) in &entries {
            let (breaker, keys) = match &entry.component {
                Component::Breaker(breaker) => (Some(breaker.snapshot()), None),
                Component::Keyed(keys) => (None, Some(KeyStats::new(keys))),
                Component::Policy(policy) => {
                    let snapshot = policy.snapshot();
                    let ratio = entry.retry_ratio.update_ratio(self.inner.clock.now(), &snapshot);
                    let breaker = snapshot.breaker;
                    policies.push((name.clone(), (snapshot, ratio)));
                    (Some(breaker), policy.get_existing_keys().map(KeyStats::new))
                }
            };
            let parts = [breaker.map(|it| it.totals), keys.as_ref().map(|it| it.snapshot.totals)];
            totals.push((name.clone(), parts.map(Option::unwrap_or_default)));
            breakers.extend(breaker.map(|it| (name.clone(), (it, entry.transition_stats.clone()))));
            keyed.extend(keys.map(|it| (name.clone(), it)));
            is_in_file
                .extend(entry.last_load.map(|it| (name.clone(), it == load_stats.accepted_count)));
        }
        let mut metrics = Metrics::default();
        add_breaker_metrics(&mut metrics, &breakers);
        add_call_metrics(&mut metrics, &totals);
        add_key_metrics(&mut metrics, &keyed);
        add_policy_metrics(&mut metrics, &policies);
        #[cfg(feature = "cluster")]
        {
            let statuses = entries.iter().filter_map(|(name, entry)| match &entry.component {
                Component::Policy(policy) => Some((name.clone(), policy.breaker().cluster()?)),
                Component::Breaker(breaker) => Some((name.clone(), breaker.cluster()?)),
                Component::Keyed(_) => None,
            });
            crate::cluster::add_cluster_metrics(&mut metrics, &Vec::from_iter(statuses));
        }
        add_config_metrics(&mut metrics, load_stats, &is_in_file);
        metrics
    }
}

#[rustfmt::skip]
fn add_config_metrics(metrics: &mut Metrics, stats: LoadStats, is_in_file: &Named<bool>) {
    let stats = Vec::from_iter((stats.accepted_count + stats.refused_count > 0).then(|| ("".into(), stats)));
    metrics.add_family(Gauge, "halfopen_config_info", "1 for the active config file, by the start of its SHA-256.",
        &stats, |stats, rows| rows.add_by_label("version", stats.version.as_ref().map(|version| (version, 1))));
    metrics.add_family(Gauge, "halfopen_config_refused", "1 if the last config file was refused, so an older one is active.",
        &stats, |stats, rows| rows.add_value(f64::from(stats.is_last_refused)));
    metrics.add_family(Counter, "halfopen_config_loads_total", "Config files loaded, by result.",
        &stats, |stats, rows| rows.add_by_label("result", [("accepted", stats.accepted_count), ("refused", stats.refused_count)]));
    metrics.add_family(Gauge, "halfopen_config_unlisted", "1 for a policy that was removed from the file, and keeps its last settings.",
        is_in_file, |&is_in_file, rows| rows.add_value((!is_in_file).then_some(1.0)));
}
