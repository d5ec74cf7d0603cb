//! A lazily established connection to one Redis server or to a Redis Cluster.

use super::error::{ClusterError, get_error_code};
use super::servers::Servers;
use crate::config::SecretUrl;
use redis::cluster::ClusterClient;
use redis::{Client, ConnectionLike, RedisResult};
use std::time::{Duration, Instant};

type RedisConnection = Box<dyn ConnectionLike + Send>;

pub(super) struct Connection {
    servers: Servers,
    timeout: Duration,
    /// After a failure, requests fail immediately for this long, so that each need not time out.
    reconnect_delay: Duration,
    redis: Option<RedisConnection>,
    last_failure: Option<(Instant, ClusterError)>,
}

impl Connection {
    pub fn new(url: &SecretUrl, timeout: Duration, reconnect_delay: Duration) -> Self {
        Self {
            servers: Servers::new(url),
            timeout,
            reconnect_delay,
            redis: None,
            last_failure: None,
        }
    }

    /// Whether the last request could not reach the server.
    pub fn is_down(&self) -> bool {
        self.last_failure.is_some()
    }

    pub fn run_request<T>(
        &mut self,
        request: impl Fn(&mut dyn ConnectionLike) -> RedisResult<T>,
    ) -> Result<T, ClusterError> {
        if let Some((failure_time, error)) = &self.last_failure
            && failure_time.elapsed() < self.reconnect_delay
        {
            return Err(error.clone());
        }
        self.last_failure = None;
        self.send_request(request).map_err(|cause| {
            let error = ClusterError::from_redis(&cause, self.servers.get_password());
            // These errors leave the connection usable, and may concern only one breaker. After any
            // other, such as a failover, a new connection may reach a better server.
            let code = get_error_code(&cause);
            if !matches!(code, Some("FORMAT" | "NOPERM" | "OOM" | "TRYAGAIN" | "WRONGTYPE")) {
                self.redis = None;
                self.servers.select_next();
                self.last_failure = Some((Instant::now(), error.clone()));
            }
            error
        })
    }

    fn send_request<T>(
        &mut self,
        request: impl Fn(&mut dyn ConnectionLike) -> RedisResult<T>,
    ) -> RedisResult<T> {
        let redis = self.redis.take().map_or_else(|| self.connect_to_server(), Ok)?;
        match request(&mut **self.redis.insert(redis)) {
            // Only a Redis Cluster redirects.
            Err(error) if error.redirect_node().is_some() => {
                request(&mut **self.redis.insert(self.connect_to_redis_cluster()?))
            }
            result => result,
        }
    }

    fn connect_to_server(&mut self) -> RedisResult<RedisConnection> {
        let client = Client::open(self.servers.get_current())?;
        let mut redis = client.get_connection_with_timeout(self.timeout)?;
        redis.set_read_timeout(Some(self.timeout))?;
        redis.set_write_timeout(Some(self.timeout))?;
        // A standalone server returns an error.
        match redis::cmd("CLUSTER").arg("SLOTS").query::<Vec<_>>(&mut redis) {
            Err(error) if error.is_io_error() => return Err(error),
            slots => self.servers.update_alternates(&slots.unwrap_or_default()),
        }
        Ok(Box::new(redis))
    }

    fn connect_to_redis_cluster(&self) -> RedisResult<RedisConnection> {
        let client = ClusterClient::builder([self.servers.get_current()])
            .connection_timeout(self.timeout)
            .response_timeout(self.timeout)
            // Enough to follow a redirection. The client also retries after a timeout.
            .retries(1)
            .min_retry_wait(10)
            .max_retry_wait(100);
        let redis = client.build()?.get_connection()?;
        redis.set_write_timeout(Some(self.timeout))?;
        Ok(Box::new(redis))
    }
}
