//! A catalog on a server, and an S3 store. Only the addresses that the user gave are ever called.

mod http;
mod rest;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use url::Url;

pub use http::status_of;
pub use rest::RestCatalog;
pub use store::Store;

/// The properties that hold an address.
const ADDRESSES: [&str; 2] = ["s3.endpoint", "oauth2-server-uri"];

/// Where the servers are, and how to sign in.
#[derive(Clone, Default)]
pub struct Remote {
    /// The address of a REST or PostgreSQL catalog. `None` if only the tables' files are on a server.
    pub catalog: Option<Url>,
    /// The catalogs of the course's other services.
    pub others: Vec<Url>,
    /// Whether the tables in the `others` and in the lesson's folders are read too, beside those of
    /// `catalog`.
    pub has_neighbours: bool,
    /// The ports of the course's services. Everything on such a server was made by the lessons.
    pub service_ports: Vec<u16>,
    /// The connection's settings, under PyIceberg's names, such as `s3.endpoint`.
    pub properties: BTreeMap<String, String>,
    /// For each port of a sandbox's loopback, the Unix socket that leads there.
    pub tunnels: Option<BTreeMap<u16, PathBuf>>,
    /// The longest that one reply may take.
    pub timeout: Duration,
}

impl Remote {
    pub fn new(uri: Option<&str>, properties: BTreeMap<String, String>) -> Result<Self> {
        for key in ADDRESSES {
            properties.get(key).map(|text| address(key, text)).transpose()?;
        }
        let catalog = uri.map(catalog_address).transpose()?;
        Ok(Self { catalog, properties, timeout: Duration::from_secs(30), ..Self::default() })
    }

    pub fn addresses(&self) -> Vec<Url> {
        let named = ADDRESSES.iter().filter_map(|key| self.property(key)?.parse().ok());
        self.catalog.iter().chain(&self.others).cloned().chain(named).collect()
    }

    /// The Unix socket that leads to `url`, if `url` is on a sandbox's loopback.
    pub fn tunnel_to(&self, url: &Url) -> Result<Option<&Path>> {
        let Some(tunnels) = &self.tunnels else { return Ok(None) };
        if !is_loopback(url) {
            return Ok(None);
        }
        let port = url.port_or_known_default().unwrap_or_default();
        let missing =
            || format!("nothing in the sandbox serves port {port}; start it under [services]");
        Ok(Some(tunnels.get(&port).with_context(missing)?))
    }

    fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The values that must be masked in messages, since a server's reply may repeat them.
    fn secrets(&self) -> Vec<String> {
        let own = self.properties.iter().filter(|(key, _)| is_secret(key));
        let parts = own.flat_map(|(_, value)| [value.as_str(), last_word(value)]);
        parts.filter(|secret| !secret.is_empty()).map(Into::into).collect()
    }
}

/// The secret part of a value such as `client:secret` or `Bearer token`.
pub fn last_word(value: &str) -> &str {
    value.rsplit([':', ' ']).next().unwrap_or(value)
}

pub fn is_secret(property: &str) -> bool {
    ["token", "credential", "access-key", "header."].iter().any(|part| property.contains(part))
}

pub fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// Parses a catalog's address. A PostgreSQL address may be spelled as for SQLAlchemy or for libpq.
/// Unlike an HTTP address, it may hold a user and a password.
pub fn catalog_address(text: &str) -> Result<Url> {
    let Some((_, rest)) =
        text.split_once("://").filter(|(scheme, _)| scheme.starts_with("postgres"))
    else {
        return address("uri", text);
    };
    let mut url = Url::parse(&format!("postgresql://{rest}")).ok().filter(is_loopback).context(
        "`uri` must be on this machine, as postgresql://user:password@localhost:5432/name is, since no TLS is used",
    )?;
    let _ = url.set_port(url.port().or(Some(5432)));
    url.set_query(None);
    Ok(url)
}

/// Parses the HTTP address under `key`. Errors do not quote `text`, since it may hold a password.
fn address(key: &str, text: &str) -> Result<Url> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
    let url = Url::parse(text).ok().filter(is_plain);
    let url =
        url.with_context(|| format!("`{key}` must be an address such as http://127.0.0.1:8181"))?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "`{key}` cannot hold a user or a password; give a `token` under [warehouse.properties]"
    );
    Ok(url)
}
