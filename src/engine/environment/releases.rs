//! A package's releases and their times, from an index's simple API (PEP 503, 691 and 700).

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use pep508_rs::pep440_rs::Version;
use reqwest::blocking::Client;
use serde::Deserialize;
use url::Url;

use super::pip_config::{PipConfig, variable};
use crate::text::{regex, without_passwords};

#[derive(Clone, Debug)]
pub struct Release {
    pub version: Version,
    /// When the release's first file was uploaded. `None` if the index does not say.
    pub time: Option<DateTime<Utc>>,
    pub has_wheels: bool,
    pub is_yanked: bool,
}

pub struct Indexes {
    client: Client,
    /// The configured index addresses that have a password. uv omits passwords when it reports an index.
    logins: Vec<Url>,
}

#[derive(Deserialize)]
struct IndexListing {
    files: Vec<IndexFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct IndexFile {
    filename: String,
    upload_time: Option<DateTime<Utc>>,
    /// For a yanked file, `true` or the reason as a string.
    #[serde(default)]
    yanked: serde_json::Value,
}

impl Indexes {
    pub fn new(config: &PipConfig, of_course: &[(String, String)]) -> Result<Self> {
        let mut client = Client::builder().timeout(Duration::from_secs(60));
        if let Some(pem) = config.get("cert").and_then(|file| std::fs::read(file).ok()) {
            for certificate in reqwest::Certificate::from_pem_bundle(&pem)? {
                client = client.add_root_certificate(certificate);
            }
        }
        if let Some(proxy) = config.get("proxy") {
            client = client.proxy(reqwest::Proxy::all(proxy)?);
        }
        let value = |found: &regex::Captures| variable(&found[1]).unwrap_or_default();
        let of_course =
            of_course.iter().map(|it| regex!(r"\$\{(\w+)\}").replace_all(&it.1, value).into());
        let all = Vec::from_iter(config.addresses().into_iter().chain(of_course)).join(" ");
        let addresses = regex!(r"https?://[^/\s]+@\S+").find_iter(&all);
        Ok(Self {
            client: client.build()?,
            logins: addresses.filter_map(|it| it.as_str().parse().ok()).collect(),
        })
    }

    /// The releases of `package`, from the oldest version to the newest. Empty if `index` is only a
    /// flat list of links.
    pub fn releases(&self, index: &str, package: &str) -> Result<Vec<Release>> {
        let files = self.files(index, package).map_err(|error| {
            anyhow::anyhow!(without_passwords(&format!(
                "{index} gave no list of {package}'s releases: {error:#}"
            )))
        })?;
        let mut all: BTreeMap<Version, Release> = BTreeMap::new();
        for IndexFile { filename, upload_time, yanked } in files {
            let Some(version) = version_in(&filename, package) else { continue };
            let new = Release {
                version: version.clone(),
                time: upload_time,
                has_wheels: false,
                is_yanked: true,
            };
            let release = all.entry(version).or_insert(new);
            release.time = release.time.into_iter().chain(upload_time).min();
            release.has_wheels |= filename.ends_with(".whl");
            release.is_yanked &= yanked == true || yanked.is_string();
        }
        Ok(all.into_values().collect())
    }

    fn files(&self, index: &str, package: &str) -> Result<Vec<IndexFile>> {
        let mut address = Url::parse(&format!("{}/{package}/", index.trim_end_matches('/')))?;
        if address.scheme() == "file"
            && let Ok(folder) = address.to_file_path()
        {
            return Ok(files_linked_in(
                &std::fs::read_to_string(folder.join("index.html")).unwrap_or_default(),
            ));
        }
        let login = self.logins.iter().find(|it| it.origin() == address.origin());
        let _ = address.set_username(login.map_or("", Url::username));
        let _ = address.set_password(login.and_then(Url::password));
        let accepted = "application/vnd.pypi.simple.v1+json, text/html;q=0.1";
        let reply = self.client.get(address).header("Accept", accepted).send()?;
        if reply.status() == reqwest::StatusCode::NOT_FOUND {
            return Ok(Vec::new());
        }
        let text = reply.error_for_status()?.text()?;
        if text.trim_start().starts_with('{') {
            Ok(serde_json::from_str::<IndexListing>(&text).context("its answer is damaged")?.files)
        } else {
            Ok(files_linked_in(&text))
        }
    }
}

fn files_linked_in(html: &str) -> Vec<IndexFile> {
    let file = |link: regex::Captures| IndexFile {
        filename: link[2].trim().into(),
        upload_time: regex!(r#"data-upload-time=["']([^"']+)"#)
            .captures(&link[1])
            .and_then(|it| it[1].parse().ok()),
        yanked: link[1].contains("data-yanked").into(),
    };
    regex!(r#"(?i)<a\s((?:[^>"']|"[^"]*"|'[^']*')*)>([^<]+)</a"#)
        .captures_iter(html)
        .map(file)
        .collect()
}

/// The version in a wheel's or a source archive's file name. That name starts with the package's name,
/// perhaps spelled differently but always of the same length.
fn version_in(file: &str, package: &str) -> Option<Version> {
    let rest = file.get(package.len()..)?.strip_prefix('-')?;
    regex!(r"^([^-]+?)(?:-.*\.whl|\.tar\.gz|\.zip)$").captures(rest)?[1].parse().ok()
}
