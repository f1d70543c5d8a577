//! A client for the read-only calls of Iceberg's REST catalog API.
//!
//! `iceberg-catalog-rest` is not used: it moves to whichever address a server names, and it refuses
//! metadata that PyIceberg writes.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::RequestBuilder;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName};
use serde_json::Value;
use url::Url;

use super::Remote;
use super::http::{Endpoint, has_status, is_not_found};

const MOST_BYTES: u64 = 64 << 20;
/// The limit on the pages of one listing, and on the number of namespaces.
const MOST_LISTED: usize = 10_000;
/// The prefixes of the error names with which a catalog says that a table does not exist.
const NO_TABLE: [&str; 3] = ["NoSuchTable", "NoSuchIcebergTable", "NoSuchNamespace"];

pub struct RestCatalog {
    endpoint: Endpoint,
    headers: HeaderMap,
    /// The part of each URL between `v1/` and the call's own path.
    prefix: String,
    /// The separator between the parts of a namespace, as it is written in a URL.
    separator: String,
}

/// A namespace's parts, and a table's name.
pub type Identifier = (Vec<String>, String);

impl RestCatalog {
    pub fn connect(url: &Url, remote: &Remote) -> Result<Self> {
        let mut catalog = Self {
            endpoint: Endpoint::new(url, remote)?,
            headers: headers(remote)?,
            prefix: String::new(),
            separator: String::new(),
        };
        if let Some(token) = catalog.token(remote)? {
            let bearer = format!("Bearer {token}").parse().context("the token cannot be sent")?;
            catalog.headers.insert(AUTHORIZATION, bearer);
            catalog.endpoint.secrets.push(token);
        }
        let warehouse =
            remote.property("warehouse").map(|name| format!("warehouse={}", encoded(name)));
        let config = catalog.get("config", warehouse.as_deref())?;
        let setting = |key: &str| {
            config["overrides"][key]
                .as_str()
                .or(remote.property(key))
                .or(config["defaults"][key].as_str())
        };
        let prefix =
            setting("prefix").map(|prefix| prefix.trim_matches('/')).filter(|it| !it.is_empty());
        catalog.prefix = prefix.map_or(String::new(), |prefix| format!("{prefix}/"));
        catalog.separator = setting("namespace-separator").unwrap_or("%1F").into();
        Ok(catalog)
    }

    /// The bearer token. A `credential` property is exchanged for one with the OAuth call that
    /// PyIceberg makes. Without a `credential`, the `token` property is used.
    fn token(&self, remote: &Remote) -> Result<Option<String>> {
        let Some(credential) = remote.property("credential") else {
            return Ok(remote.property("token").map(Into::into));
        };
        let url = match remote.property("oauth2-server-uri") {
            Some(named) => named.parse()?,
            None => self.url("oauth/tokens", None),
        };
        let (id, secret) = match credential.split_once(':') {
            Some((id, secret)) => (Some(id), secret),
            None => (None, credential),
        };
        // A field with no value is not sent.
        let form = [
            ("grant_type", Some("client_credentials")),
            ("client_id", id),
            ("client_secret", Some(secret)),
            ("scope", remote.property("scope").or(Some("catalog"))),
            ("audience", remote.property("audience")),
            ("resource", remote.property("resource")),
        ];
        let mut headers = self.headers.clone();
        headers.remove(CONTENT_TYPE);
        let issuer = Endpoint::new(&url, remote)?;
        let request = || issuer.client.post(url.clone()).headers(headers.clone()).form(&form);
        let reply = json(&issuer, request)?;
        Ok(Some(
            reply["access_token"].as_str().with_context(|| format!("{url} gave no token"))?.into(),
        ))
    }

    /// Every namespace, at any depth.
    pub fn namespaces(&self) -> Result<Vec<Vec<String>>> {
        let (mut found, mut waiting) = (Vec::new(), vec![Vec::new()]);
        while let Some(parent) = waiting.pop() {
            let query = if parent.is_empty() {
                String::new()
            } else {
                format!("parent={}&", self.joined(&parent))
            };
            let listed = match self.list("namespaces", &query, "namespaces") {
                // Not every server has nested namespaces.
                Err(error) if !parent.is_empty() && has_status(&error, &[400, 404, 406, 501]) => {
                    continue;
                }
                listed => listed?,
            };
            for namespace in listed {
                let namespace: Vec<String> =
                    serde_json::from_value(namespace).context(MALFORMED)?;
                if namespace.len() > parent.len()
                    && namespace.starts_with(&parent)
                    && !found.contains(&namespace)
                {
                    found.push(namespace.clone());
                    waiting.push(namespace);
                }
            }
            ensure!(
                found.len() <= MOST_LISTED,
                "the catalog has more than {MOST_LISTED} namespaces"
            );
        }
        Ok(found)
    }

    pub fn tables(&self, namespace: &[String]) -> Result<Vec<Identifier>> {
        let listed =
            self.list(&format!("namespaces/{}/tables", self.joined(namespace)), "", "identifiers")?;
        let identifier = |table: &Value| {
            Ok((namespace.to_vec(), table["name"].as_str().context(MALFORMED)?.into()))
        };
        listed.iter().map(identifier).collect()
    }

    /// A table's metadata, and the location of its file. `None` if there is no such table.
    pub fn load(&self, (namespace, name): &Identifier) -> Result<Option<(Value, Option<String>)>> {
        let path = format!("namespaces/{}/tables/{}", self.joined(namespace), encoded(name));
        let mut reply = match self.get(&path, None) {
            Err(error) if is_not_found(&error, &NO_TABLE) => return Ok(None),
            reply => reply?,
        };
        ensure!(reply["metadata"].is_object(), MALFORMED);
        Ok(Some((reply["metadata"].take(), reply["metadata-location"].as_str().map(Into::into))))
    }

    /// The items under `key` on every page of a listing.
    fn list(&self, path: &str, query: &str, key: &str) -> Result<Vec<Value>> {
        // An empty `pageToken` tells the server that this client supports paging.
        let (mut items, mut token, mut seen) = (Vec::new(), String::new(), HashSet::new());
        while seen.insert(token.clone()) && seen.len() <= MOST_LISTED {
            let page = self.get(path, Some(&format!("{query}pageToken={}", encoded(&token))))?;
            items.extend(page[key].as_array().cloned().unwrap_or_default());
            match page["next-page-token"].as_str() {
                Some(next) if !next.is_empty() => token = next.into(),
                _ => return Ok(items),
            }
        }
        bail!("{}: its list of {key} never ends", self.endpoint.url)
    }

    fn get(&self, path: &str, query: Option<&str>) -> Result<Value> {
        let url = self.url(path, query);
        json(&self.endpoint, || self.endpoint.client.get(url.clone()).headers(self.headers.clone()))
    }

    fn url(&self, path: &str, query: Option<&str>) -> Url {
        let (mut url, base) = (self.endpoint.url.clone(), self.endpoint.url.path());
        url.set_path(&format!("{}/v1/{}{path}", base.trim_end_matches('/'), self.prefix));
        url.set_query(query);
        url
    }

    fn joined(&self, namespace: &[String]) -> String {
        namespace.iter().map(|part| encoded(part)).collect::<Vec<_>>().join(&self.separator)
    }
}

const MALFORMED: &str = "the reply is not that of an Iceberg REST catalog";

fn headers(remote: &Remote) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (key, value) in &remote.properties {
        if let Some(name) = key.strip_prefix("header.") {
            let header = name.parse::<HeaderName>().ok().zip(value.parse().ok());
            let (name, value) = header.with_context(|| format!("`{key}` is no valid header"))?;
            headers.insert(name, value);
        }
    }
    Ok(headers)
}

fn json(endpoint: &Endpoint, request: impl Fn() -> RequestBuilder) -> Result<Value> {
    let mut body = Vec::new();
    endpoint.fetch(request, MOST_BYTES, &mut body)?;
    serde_json::from_slice(&body)
        .ok()
        .filter(Value::is_object)
        .with_context(|| format!("{}: {MALFORMED}", endpoint.url))
}

fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}
