//! Reading and controlling a cluster from outside.

use super::connection::Connection;
use super::error::{ClusterError, ErrorKind};
use super::override_record::OverrideKind;
use super::overview::Overview;
use super::url::resolve_address;
use crate::config::{ClusterAddress, SettingKind, parse_label};
use std::fmt;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(5);

/// Reads every node's state, and sets overrides that every node applies within about a second.
///
/// A breaker is identified by its `cluster_name`. An override for a name that no node has is kept
/// for the first node that joins, so check [`Overview::nodes`] to detect a misspelling.
///
/// ```no_run
/// use halfopen::cluster::Operator;
/// use std::time::Duration;
///
/// let mut operator = Operator::connect("env:REDIS_URL")?;
/// operator.force_open("fraud", Some(Duration::from_secs(600)))?;
/// for node in operator.breaker("fraud")?.nodes {
///     println!("{} is {}", node.name, node.state);
/// }
/// # Ok::<(), halfopen::cluster::ClusterError>(())
/// ```
pub struct Operator(Connection);

impl Operator {
    /// Connects to `url`, which has the format of the [`cluster`](crate::Builder::cluster) setting.
    pub fn connect(url: &str) -> Result<Self, ClusterError> {
        let address =
            ClusterAddress::parse(url.trim()).map_err(|it| create_input_error("cluster", it))?;
        let url = resolve_address(&address).map_err(|it| create_input_error("cluster", &it))?;
        let mut connection = Connection::new(&url, TIMEOUT, Duration::ZERO);
        connection.run_request(|redis| redis::cmd("PING").exec(redis))?;
        Ok(Self(connection))
    }

    /// Reads every breaker that has a live node or an active override, sorted by name.
    pub fn breakers(&mut self) -> Result<Vec<Overview>, ClusterError> {
        let mut names = self.0.list_names()?;
        names.sort();
        let mut overviews: Vec<_> =
            names.iter().map(|name| self.0.read_overview(name)).collect::<Result<_, _>>()?;
        overviews.retain(|overview| overview.order.is_some() || !overview.nodes.is_empty());
        Ok(overviews)
    }

    /// Reads one breaker. An unknown `name` has no override and no nodes.
    pub fn breaker(&mut self, name: &str) -> Result<Overview, ClusterError> {
        self.0.read_overview(&parse_name(name)?)
    }

    /// Makes every node reject every call, for a `duration` of up to 30 days, or until a reset.
    pub fn force_open(
        &mut self,
        name: &str,
        duration: Option<Duration>,
    ) -> Result<(), ClusterError> {
        self.write_override(name, OverrideKind::Open, duration)
    }

    /// Makes every node admit every call, for a `duration` of up to 30 days, or until a reset.
    pub fn force_closed(
        &mut self,
        name: &str,
        duration: Option<Duration>,
    ) -> Result<(), ClusterError> {
        self.write_override(name, OverrideKind::Closed, duration)
    }

    /// Clears any override, and [resets](crate::Breaker::reset) the breaker on every running node.
    pub fn reset(&mut self, name: &str) -> Result<(), ClusterError> {
        self.write_override(name, OverrideKind::Reset, None)
    }

    fn write_override(
        &mut self,
        name: &str,
        kind: OverrideKind,
        duration: Option<Duration>,
    ) -> Result<(), ClusterError> {
        let name = parse_name(name)?;
        if duration
            .is_some_and(|it| !(Duration::from_millis(1)..=SettingKind::MAX_DURATION).contains(&it))
        {
            return Err(create_input_error("duration", "expected a duration from 1ms to 30days"));
        }
        self.0.register_name(&name)?;
        self.0.write_override(&name, kind, duration)
    }
}

fn parse_name(name: &str) -> Result<String, ClusterError> {
    parse_label(name).map_err(|message| create_input_error("name", &message))
}

fn create_input_error(parameter: &str, message: &str) -> ClusterError {
    ClusterError::new(ErrorKind::Input, format!("{parameter}: {message}"))
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operator").finish_non_exhaustive()
    }
}
