//! Redis errors, with messages that are safe to log.

use redis::RedisError;
use std::fmt;

/// The kinds of [`ClusterError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The server could not be reached, its certificate was refused, or the connection broke.
    Connection,
    /// The server did not respond in time.
    Timeout,
    /// The server refused the credentials, or they do not permit a command.
    Auth,
    /// The breaker is stored in a format that this version does not read.
    Format,
    /// The server returned another error, such as out of memory or read-only.
    Server,
    /// An operator's URL, name or duration is invalid. Nothing was sent.
    Input,
}

impl ErrorKind {
    /// The kinds that a node can encounter, in declaration order.
    pub(crate) const NODE_KINDS: [Self; 5] =
        [Self::Connection, Self::Timeout, Self::Auth, Self::Format, Self::Server];
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["connection", "timeout", "auth", "format", "server", "input"][*self as usize])
    }
}

/// The server's code for an error. Inside a script, every server reports a missing permission as a
/// plain `ERR`, and Redis 6.2 every other refusal too.
pub(super) fn get_error_code(error: &RedisError) -> Option<&str> {
    let codes_by_message = [
        ("ACL failure in script", "NOPERM"),
        ("The user executing the script", "NOPERM"),
        ("-OOM ", "OOM"),
        ("WRONGTYPE ", "WRONGTYPE"),
    ];
    let found = codes_by_message
        .into_iter()
        .find(|(message, _)| error.detail().is_some_and(|it| it.contains(message)));
    found.map(|(_, code)| code).or(error.code())
}

/// A failed request to Redis. It never contains a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterError {
    kind: ErrorKind,
    message: String,
}

impl ClusterError {
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(super) fn from_redis(error: &RedisError, password: Option<&str>) -> Self {
        let kind = match (error.kind(), get_error_code(error)) {
            (redis::ErrorKind::AuthenticationFailed, _)
            | (_, Some("NOAUTH" | "NOPERM" | "WRONGPASS")) => ErrorKind::Auth,
            (_, Some("FORMAT")) => ErrorKind::Format,
            (_, Some(_)) => ErrorKind::Server,
            _ if error.is_timeout() => ErrorKind::Timeout,
            _ => ErrorKind::Connection,
        };
        let text = error.to_string();
        // A server that does not know a command quotes its arguments, possibly truncated.
        let text = text.split(", with args beginning with").next().unwrap_or_default();
        let password = password.filter(|password| !password.is_empty());
        let text = password.map_or_else(|| text.to_owned(), |secret| text.replace(secret, "***"));
        let text = if kind == ErrorKind::Timeout { "the request timed out" } else { &text };
        Self::new(kind, format!("redis: {text}"))
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for ClusterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ClusterError {}
