//! Resolves the `cluster` setting to a Redis URL, and provides TLS. No error here quotes a URL.

use crate::config::{ClusterAddress, SecretUrl};
use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo};
use rustls::crypto::CryptoProvider;

const URL_FORMAT: &str = "a URL such as redis://host:6379 or rediss://user:password@host \
    (with any of /?#@ in the password percent-encoded)";
const MAX_URL_BYTES: usize = 8192;

/// Checks a literal URL, without reading the environment.
pub(crate) fn validate_address(address: &ClusterAddress) -> Result<(), String> {
    match address {
        ClusterAddress::Url(url) if parse_url(url).is_none() => {
            Err(format!("expected {URL_FORMAT}, or env:VARIABLE"))
        }
        _ => Ok(()),
    }
}

/// Returns the URL, if this process has everything it needs to connect to it.
pub(crate) fn resolve_address(address: &ClusterAddress) -> Result<SecretUrl, String> {
    validate_address(address)?;
    let url = match address {
        ClusterAddress::Url(url) => url.clone(),
        ClusterAddress::Variable(name) => {
            let text = std::env::var(name);
            let text = text.map_err(|_| format!("the environment variable {name} is not set"))?;
            Some(SecretUrl(text.trim().to_owned()))
                .filter(|url| parse_url(url).is_some())
                .ok_or_else(|| format!("expected {name} to hold {URL_FORMAT}"))?
        }
    };
    // Without a provider, rustls would panic, or install one and make the program's own call fail.
    let has_provider = cfg!(feature = "cluster-ring") || CryptoProvider::get_default().is_some();
    if !has_provider && parse_url(&url).as_ref().is_some_and(uses_tls) {
        return Err("TLS needs a crypto provider: call rustls's CryptoProvider::install_default \
            first, or enable halfopen's `cluster-ring` feature"
            .to_owned());
    }
    Ok(url)
}

/// `url` must come from [`resolve_address`]. With `cluster-ring`, a TLS URL installs ring as the
/// process's crypto provider if it has none.
pub(super) fn prepare_connection_info(url: &SecretUrl) -> ConnectionInfo {
    let info = parse_url(url).expect("the URL was validated");
    #[cfg(feature = "cluster-ring")]
    if uses_tls(&info) {
        #[allow(deprecated, reason = "the other provider needs a far larger C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
    }
    info
}

fn parse_url(SecretUrl(text): &SecretUrl) -> Option<ConnectionInfo> {
    // `#` or `?` would end a password early, and its first part would be parsed as the host.
    let credentials = text.rsplit_once('@').map_or("", |(credentials, _)| credentials);
    if text.len() > MAX_URL_BYTES || text.contains('#') || credentials.contains('?') {
        return None;
    }
    text.as_str().into_connection_info().ok()
}

fn uses_tls(info: &ConnectionInfo) -> bool {
    matches!(info.addr(), ConnectionAddr::TcpTls { .. })
}
