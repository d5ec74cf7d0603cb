//! Groups entries into Resilience4j's instances and configs, and resolves their inheritance.

use super::entry::{Entry, normalize_name};
use anyhow::{Result, ensure};
use halfopen::Defence;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::time::Duration;

const MAX_INHERITANCE_DEPTH: usize = 100;

/// The Resilience4j modules that have an equivalent, in output order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Module {
    CircuitBreaker,
    TimeLimiter,
    Retry,
    Bulkhead,
}

impl Module {
    pub fn from_name(name: &str) -> Option<Self> {
        match normalize_name(name).as_str() {
            "circuitbreaker" => Some(Self::CircuitBreaker),
            "timelimiter" => Some(Self::TimeLimiter),
            "retry" => Some(Self::Retry),
            "bulkhead" => Some(Self::Bulkhead),
            _ => None,
        }
    }

    pub fn to_defence(self) -> Defence {
        match self {
            Self::CircuitBreaker => Defence::Breaker,
            Self::TimeLimiter => Defence::Timeout,
            Self::Retry => Defence::Retry,
            Self::Bulkhead => Defence::Bulkhead,
        }
    }
}

/// The entries of one instance or config, by normalized key.
type Layer<'a> = HashMap<String, &'a Entry>;
/// A module, and the name of an instance or config in it.
type LayerId<'a> = (Module, &'a str);
type Layers<'a> = BTreeMap<LayerId<'a>, Layer<'a>>;

/// The configuration of one name in each module that defines it.
pub type Instance<'a> = BTreeMap<Module, ConfigChain<'a>>;

/// An instance's layer, followed by each config that it inherits from.
pub struct ConfigChain<'a>(Vec<Layer<'a>>);

impl<'a> ConfigChain<'a> {
    /// Returns the first entry for `key`, and marks it and those that it overrides as handled.
    pub fn find_entry(&self, key: &str) -> Option<&'a Entry> {
        let key = normalize_name(key);
        let mut entries = self.0.iter().filter_map(|layer| layer.get(&key).copied());
        entries.clone().for_each(Entry::mark_handled);
        entries.next()
    }

    pub fn read_count(&self, key: &str, default: u64, min: u64) -> Result<u64> {
        self.find_entry(key).map_or(Ok(default), |entry| entry.parse_count(min))
    }

    pub fn read_number(&self, key: &str, default: f64, range: RangeInclusive<f64>) -> Result<f64> {
        self.find_entry(key).map_or(Ok(default), |entry| entry.parse_number(range))
    }

    pub fn read_duration(&self, key: &str, default: Duration) -> Result<Duration> {
        self.find_entry(key).map_or(Ok(default), Entry::parse_duration)
    }

    /// A missing flag is false.
    pub fn read_flag(&self, key: &str) -> Result<bool> {
        self.find_entry(key).map_or(Ok(false), Entry::parse_flag)
    }

    /// Returns at most `max_layers` layers, starting with the first that contains `key`.
    pub fn slice_from_key(&self, key: &str, max_layers: usize) -> Self {
        let key = normalize_name(key);
        let layers = self.0.iter().skip_while(|layer| !layer.contains_key(&key));
        Self(layers.take(max_layers).cloned().collect())
    }
}

/// Returns an instance for each name that a Resilience4j annotation can refer to.
pub fn resolve_instances(entries: &[Entry]) -> Result<BTreeMap<&str, Instance<'_>>> {
    let (instance_layers, configs) = group_entries(entries);
    let mut instances = BTreeMap::<_, Instance<'_>>::new();
    let mut inherited_ids = BTreeSet::new();
    for (&(module, name), layer) in &instance_layers {
        let chain = resolve_chain((module, name), layer, &configs, &mut inherited_ids)?;
        instances.entry(name).or_default().insert(module, chain);
    }
    // An annotation can name a config, so each config that no instance inherits becomes an instance.
    let unused_configs: Vec<_> =
        configs.iter().filter(|(id, _)| !inherited_ids.contains(id)).collect();
    for (&(module, name), layer) in unused_configs {
        let chain = resolve_chain((module, name), layer, &configs, &mut inherited_ids)?;
        instances.entry(name).or_default().entry(module).or_insert(chain);
    }
    Ok(instances)
}

/// Returns the layers of the instances, and those of the configs.
fn group_entries(entries: &[Entry]) -> (Layers<'_>, Layers<'_>) {
    let (mut instances, mut configs) = (Layers::new(), Layers::new());
    for entry in entries.iter().filter(|entry| !entry.is_handled()) {
        let [_, module, section, name, key @ ..] = &entry.property.path[..] else { continue };
        let (module, layers) = match (Module::from_name(module), normalize_name(section).as_str()) {
            (Some(module), "instances" | "backends") => (module, &mut instances),
            (Some(module), "configs") => (module, &mut configs),
            _ => continue,
        };
        let layer = layers.entry((module, name)).or_default();
        if ["", "~", "null"].contains(&entry.get_text()) {
            entry.mark_handled();
        } else if let Some(overridden) = layer.insert(normalize_name(&key.join(".")), entry) {
            overridden.mark_handled();
        }
    }
    (instances, configs)
}

/// Follows `baseConfig` from `layer`, and adds each config visited to `inherited_ids`.
///
/// A layer without `baseConfig` inherits from `default`. The exception is a circuit breaker whose
/// name is also a config's: it inherits from that config, and the chain ends there.
fn resolve_chain<'a>(
    (module, mut name): LayerId<'a>,
    layer: &Layer<'a>,
    configs: &Layers<'a>,
    inherited_ids: &mut BTreeSet<LayerId<'a>>,
) -> Result<ConfigChain<'a>> {
    let mut layers = vec![layer.clone()];
    loop {
        let base_entry = layers.last().and_then(|layer| layer.get("baseconfig").copied());
        let has_same_name_config =
            module == Module::CircuitBreaker && configs.contains_key(&(module, name));
        let implicit_base_name = if has_same_name_config { name } else { "default" };
        let base_name = base_entry.map_or(implicit_base_name, Entry::get_text);
        let base_layer = configs.get(&(module, base_name));
        if let Some(entry) = base_entry {
            entry.mark_handled();
            let location = entry.format_location();
            ensure!(base_layer.is_some(), "{location}: no config named {base_name:?}");
            let max_depth = configs.len().min(MAX_INHERITANCE_DEPTH);
            ensure!(layers.len() <= max_depth, "{location}: baseConfig references form a cycle");
        }
        layers.extend(base_layer.cloned());
        inherited_ids.insert((module, base_name));
        if base_entry.is_none() && (base_name == name || base_layer.is_none()) {
            return Ok(ConfigChain(layers));
        }
        name = base_name;
    }
}
