//! `[warehouse]` in `course.toml`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use url::Url;

use super::{Service, ServiceKind};
use crate::files::stays_inside;
use crate::text::regex;
use crate::warehouse::Layout;
use crate::warehouse::remote::{Remote, catalog_address, is_loopback, is_secret, last_word};

/// Catalog properties, each with the variable that supplies its default if `pass-env` names that variable.
const USUAL_VARIABLES: [(&str, &str); 4] = [
    ("client.access-key-id", "AWS_ACCESS_KEY_ID"),
    ("client.secret-access-key", "AWS_SECRET_ACCESS_KEY"),
    ("client.session-token", "AWS_SESSION_TOKEN"),
    ("client.region", "AWS_REGION"),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WarehouseSettings {
    catalog: Option<String>,
    file: Option<String>,
    folder: Option<String>,
    uri: Option<String>,
    /// A value may be `${NAME}`, for a variable under `pass-env`.
    properties: BTreeMap<String, String>,
}

/// Whether a rule of `pass-env` names the variable. `NAME_*` matches every name that starts with `NAME_`.
pub fn is_passed(rules: &[String], name: &str) -> bool {
    rules
        .iter()
        .any(|rule| rule.strip_suffix('*').map_or(rule == name, |start| name.starts_with(start)))
}

impl WarehouseSettings {
    pub fn layout(&self) -> Result<Option<Layout>> {
        let (Some(file), Some(folder), Some(catalog), None) =
            (&self.file, &self.folder, &self.catalog, &self.uri)
        else {
            let names_files = self.file.is_some() || self.folder.is_some();
            ensure!(
                self.is_remote() && !names_files,
                "give either `catalog`, `file` and `folder`, or `uri`"
            );
            return Ok(None);
        };
        let is_name = |path: &str| stays_inside(path) && !path.contains('/') && path != ".";
        ensure!(is_name(file) && is_name(folder), "`file` and `folder` must be plain names");
        Ok(Some(Layout { catalog: catalog.clone(), file: file.clone(), folder: folder.clone() }))
    }

    pub fn is_remote(&self) -> bool {
        self.uri.is_some() || !self.properties.is_empty()
    }

    /// How to reach the servers that hold the tables, or `None` if there are none. `${NAME}` is
    /// expanded, and `services` supply whatever `[warehouse]` leaves unset.
    pub fn remote(
        &self,
        pass_env: &[String],
        services: &[(&String, &Service)],
    ) -> Result<Option<Remote>> {
        let of_kind =
            |kind| services.iter().map(|(_, it)| *it).filter(move |it| it.kind == Some(kind));
        if !self.is_remote() && services.iter().all(|(_, service)| service.kind.is_none()) {
            return Ok(None);
        }
        let mut properties = self.properties(pass_env)?;
        if let Some(endpoint) = properties.get_mut("s3.endpoint") {
            *endpoint = on_loopback(endpoint, services);
        }
        let is_at = |store: &Service, endpoint: &String| {
            Url::parse(endpoint)
                .is_ok_and(|url| is_loopback(&url) && url.port() == Some(store.port()))
        };
        let endpoint = properties.get("s3.endpoint").cloned();
        if let Some(store) =
            of_kind(ServiceKind::Minio).find(|store| endpoint.iter().all(|it| is_at(store, it)))
        {
            let [user, password] = store.keys();
            let endpoint = store.endpoint();
            for (key, value) in [
                ("s3.endpoint", &*endpoint),
                ("s3.access-key-id", user),
                ("s3.secret-access-key", password),
            ] {
                properties.entry(key.into()).or_insert(value.into());
            }
        }
        let served = of_kind(ServiceKind::IcebergRest).chain(of_kind(ServiceKind::Postgres));
        let mut others =
            served.map(|it| catalog_address(&it.catalog_uri())).collect::<Result<Vec<_>>>()?;
        let uri = self.uri.as_ref().map(|uri| expanded(uri, pass_env)).transpose()?;
        let mut remote =
            Remote::new(uri.map(|uri| on_loopback(&uri, services)).as_deref(), properties)?;
        others.retain(|other| remote.catalog.as_ref().is_none_or(|own| own.port() != other.port()));
        (remote.others, remote.has_neighbours) = (others, self.uri.is_none());
        remote.service_ports = services.iter().map(|(_, service)| service.port()).collect();
        Ok(Some(remote))
    }

    fn properties(&self, pass_env: &[String]) -> Result<BTreeMap<String, String>> {
        let mut properties = BTreeMap::new();
        for (key, name) in USUAL_VARIABLES.iter().filter(|(_, name)| is_passed(pass_env, name)) {
            properties.extend(std::env::var(name).ok().map(|value| (key.to_string(), value)));
        }
        for (key, value) in &self.properties {
            properties.insert(key.clone(), expanded(value, pass_env)?);
        }
        Ok(properties)
    }

    /// The secrets that come from variables. A value written in `course.toml` is not treated as a secret.
    pub fn secrets(&self, pass_env: &[String]) -> Vec<String> {
        let properties = self.properties(pass_env).unwrap_or_default();
        let hidden = properties
            .iter()
            .filter(|(key, value)| is_secret(key) && self.properties.get(*key) != Some(value));
        hidden
            .map(|(_, value)| last_word(value).to_string())
            .filter(|secret| !secret.is_empty())
            .collect()
    }
}

/// Replaces a service's host name in `address` with 127.0.0.1. Those names resolve only inside the
/// sandbox, and lessoncheck connects from outside.
fn on_loopback(address: &str, services: &[(&String, &Service)]) -> String {
    let is_served = |url: &Url| {
        let mut hosts = services.iter().flat_map(|(name, service)| service.host_names(name));
        hosts.any(|host| url.host_str().is_some_and(|own| own.eq_ignore_ascii_case(&host)))
    };
    let Some(mut url) = Url::parse(address).ok().filter(is_served) else { return address.into() };
    let _ = url.set_host(Some("127.0.0.1"));
    url.into()
}

fn expanded(text: &str, pass_env: &[String]) -> Result<String> {
    let mut whole = text.to_string();
    for found in regex!(r"\$\{(\w+)\}").captures_iter(text) {
        let (written, [name]) = found.extract();
        if !is_passed(pass_env, name) {
            bail!("the variable {name} is not under `pass-env`");
        }
        let value =
            std::env::var(name).ok().with_context(|| format!("the variable {name} is not set"))?;
        whole = whole.replace(written, &value);
    }
    Ok(whole)
}
