//! Chooses the server to connect to. In a Redis Cluster, the URL's server may be the one that failed.

use super::url::prepare_connection_info;
use crate::config::SecretUrl;
use redis::{ConnectionAddr, ConnectionInfo, Value};

pub(super) struct Servers {
    configured: ConnectionInfo,
    /// The other servers of a Redis Cluster, including replicas, as of the last connection.
    alternates: Vec<ConnectionAddr>,
    /// The alternate in use instead of the configured server.
    current_alternate: Option<ConnectionAddr>,
    alternate_index: usize,
}

impl Servers {
    pub fn new(url: &SecretUrl) -> Self {
        let info = prepare_connection_info(url);
        // `CLIENT SETINFO` would need its own ACL permission.
        let redis_settings = info.redis_settings().clone().set_skip_set_lib_name();
        let configured = info.set_redis_settings(redis_settings);
        Self { configured, alternates: Vec::new(), current_alternate: None, alternate_index: 0 }
    }

    pub fn get_password(&self) -> Option<&str> {
        self.configured.redis_settings().password()
    }

    pub fn get_current(&self) -> ConnectionInfo {
        let address = self.current_alternate.as_ref().unwrap_or(self.configured.addr());
        self.configured.clone().set_addr(address.clone())
    }

    /// Every second attempt uses the configured server, because all alternates may be out of date.
    pub fn select_next(&mut self) {
        if self.current_alternate.take().is_none() && !self.alternates.is_empty() {
            self.alternate_index = (self.alternate_index + 1) % self.alternates.len();
            self.current_alternate = Some(self.alternates[self.alternate_index].clone());
        }
    }

    /// `slots` is the response to `CLUSTER SLOTS`: for each range, its bounds and then its servers.
    pub fn update_alternates(&mut self, slots: &[Vec<Value>]) {
        let mut addresses =
            Vec::from_iter(slots.iter().flatten().filter_map(|it| self.parse_address(it)));
        addresses.retain(|address| address != self.configured.addr());
        addresses.sort_by_cached_key(ConnectionAddr::to_string);
        addresses.dedup();
        // A server that is still loading lists none.
        if !addresses.is_empty() {
            self.alternates = addresses;
        }
    }

    fn parse_address(&self, server: &Value) -> Option<ConnectionAddr> {
        use ConnectionAddr::{Tcp, TcpTls};
        let mut address = self.configured.addr().clone();
        let (Tcp(host, port) | TcpTls { host, port, .. }) = &mut address else { return None };
        let [Value::BulkString(host_bytes), Value::Int(port_number), ..] = server.as_sequence()?
        else {
            return None;
        };
        (*host, *port) =
            (String::from_utf8(host_bytes.clone()).ok()?, (*port_number).try_into().ok()?);
        Some(address)
    }
}
