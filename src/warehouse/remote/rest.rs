//! The reading calls of Iceberg's REST catalog API.
//!
//! `iceberg-catalog-rest` is not used: it moves to whichever address a server names, and it refuses
//! metadata that PyIceberg writes.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use reqwest::blocking::RequestBuilder;
use serde_json::Value;
use url::Url;

use super::Remote;
use super::http::{Endpoint, has_status};

const MOST_BYTES: u64 = 64 << 20;
/// Of a listing's pages, and of namespaces.
const MOST_LISTED: usize = 10_000;

pub struct RestCatalog {
    endpoint: Endpoint,
    headers: Vec<(String, String)>,
    /// What stands between `v1/` and each call's own path.
    prefix: String,
    /// What joins the parts of a namespace, as a URL spells it.
    separator: String,
}

/// A namespace's parts, and a table's name.
pub type Identifier = (Vec<String>, String);

impl RestCatalog {
    pub fn connect(url: &Url, remote: &Remote) -> Result<Self> {
        let header = |(key, value): (&String, &String)| {
            Some((key.strip_prefix("header.")?.into(), value.clone()))
        };
        let mut catalog = Self {
            endpoint: Endpoint::new(url, remote)?,
            headers: remote.properties.iter().filter_map(header).collect(),
            prefix: String::new(),
            separator: String::new(),
        };
        if let Some(token) = catalog.token(remote)? {
            catalog.headers.push(("authorization".into(), format!("Bearer {token}")));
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

    /// The token that was given, or one that `credential` is exchanged for.
    fn token(&self, remote: &Remote) -> Result<Option<String>> {
        let (None, Some(credential)) = (remote.property("token"), remote.property("credential"))
        else {
            return Ok(remote.property("token").map(Into::into));
        };
        let url = match remote.property("oauth2-server-uri") {
            Some(named) => named.parse()?,
            None => self.url("oauth/tokens", None),
        };
        let (id, secret) = credential.split_once(':').unwrap_or(("", credential));
        let scope = remote.property("scope").unwrap_or("catalog");
        let form = [
            ("grant_type", "client_credentials"),
            ("client_id", id),
            ("client_secret", secret),
            ("scope", scope),
        ];
        let issuer = Endpoint::new(&url, remote)?;
        let reply = json(&issuer, || issuer.client.post(url.clone()).form(&form))?;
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
            Err(error) if has_status(&error, &[404]) => return Ok(None),
            reply => reply?,
        };
        ensure!(reply["metadata"].is_object(), MALFORMED);
        Ok(Some((reply["metadata"].take(), reply["metadata-location"].as_str().map(Into::into))))
    }

    /// The items under `key` on every page of a listing.
    fn list(&self, path: &str, query: &str, key: &str) -> Result<Vec<Value>> {
        // An empty token tells a server that this client can take pages.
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
        json(&self.endpoint, || {
            let request = self.endpoint.client.get(url.clone());
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value))
        })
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
