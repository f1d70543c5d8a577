//! `[services]` in `course.toml`.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use url::Url;
use url::form_urlencoded::byte_serialize;

use crate::text::regex;
use crate::warehouse::remote::is_loopback;

/// A server that the lessons talk to: either a built-in `kind`, or a command given by `run`.
#[derive(Clone, Debug, Default, PartialEq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    pub kind: Option<ServiceKind>,
    /// The port of a built-in kind, if it is not the usual one.
    pub port: Option<u16>,
    pub buckets: Vec<String>,
    pub run: Option<String>,
    pub ready: Option<Url>,
    /// The ports that the command listens on, besides the port of `ready`.
    pub ports: Vec<u16>,
    pub env: BTreeMap<String, String>,
    /// Host names for the service, besides its name in `course.toml`.
    pub aliases: Vec<String>,
}

/// The built-in servers, which stand in for the container images in courses' compose files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServiceKind {
    Minio,
    IcebergRest,
    Postgres,
}

impl ServiceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Minio => "minio",
            Self::IcebergRest => "iceberg-rest",
            Self::Postgres => "postgres",
        }
    }

    pub fn usual_port(self) -> u16 {
        match self {
            Self::Minio => 9000,
            Self::IcebergRest => 8181,
            Self::Postgres => 5432,
        }
    }

    /// The environment variables that set the port in this kind's container images.
    pub fn port_variables(self) -> &'static [&'static str] {
        match self {
            Self::Minio => &["MINIO_API_PORT_NUMBER"],
            Self::IcebergRest => &["CATALOG_REST_PORT", "REST_PORT"],
            Self::Postgres => &["PGPORT"],
        }
    }
}

impl Service {
    /// The service's main port, which is probed to see whether it is up.
    pub fn port(&self) -> u16 {
        let of_kind = |kind: ServiceKind| {
            let given = self.variable(kind.port_variables()).and_then(|it| it.parse().ok());
            self.port.or(given).unwrap_or(kind.usual_port())
        };
        let of_command = || self.ready.as_ref()?.port_or_known_default();
        self.kind.map(of_kind).or_else(of_command).unwrap_or(0)
    }

    pub fn all_ports(&self) -> impl Iterator<Item = u16> {
        std::iter::once(self.port()).chain(self.ports.iter().copied())
    }

    /// The address that answers once the service is up.
    pub fn ready(&self) -> String {
        let port = self.port();
        match self.kind {
            // `live` answers before MinIO can serve a bucket.
            Some(ServiceKind::Minio) => format!("http://127.0.0.1:{port}/minio/health/cluster"),
            Some(ServiceKind::IcebergRest) => format!("http://127.0.0.1:{port}/v1/config"),
            Some(ServiceKind::Postgres) => format!("tcp://127.0.0.1:{port}"),
            None => self.ready.iter().map(Url::as_str).collect(),
        }
    }

    /// The value of the first of `names` that is set in the service's `env`.
    pub fn variable(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.env.get(*name)).map(String::as_str)
    }

    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
    }

    /// The user and the password of a MinIO.
    pub fn keys(&self) -> [&str; 2] {
        [["MINIO_ROOT_USER", "MINIO_ACCESS_KEY"], ["MINIO_ROOT_PASSWORD", "MINIO_SECRET_KEY"]]
            .map(|names| self.variable(&names).unwrap_or("minioadmin"))
    }

    /// Where a REST fixture or a PostgreSQL has its catalog.
    pub fn catalog_uri(&self) -> String {
        let port = self.port();
        if self.kind != Some(ServiceKind::Postgres) {
            return self.endpoint();
        }
        let user = self.variable(&["POSTGRES_USER"]).unwrap_or("postgres");
        let password = self.variable(&["POSTGRES_PASSWORD"]).unwrap_or("");
        let escaped =
            |text: &str| String::from_iter(byte_serialize(text.as_bytes())).replace('+', "%20");
        let database = self.variable(&["POSTGRES_DB"]).unwrap_or(user);
        let [user, password, database] = [user, password, database].map(escaped);
        format!("postgresql://{user}:{password}@127.0.0.1:{port}/{database}")
    }

    /// The host names that lead to the service in the sandbox. They include `bucket.host` for each
    /// bucket, since S3 clients put the bucket in front of the host.
    pub fn host_names(&self, name: &str) -> Vec<String> {
        let own = || std::iter::once(name).chain(self.aliases.iter().map(String::as_str));
        let of_buckets =
            self.buckets.iter().flat_map(|it| own().map(move |host| format!("{it}.{host}")));
        own().map(Into::into).chain(of_buckets).filter(|host| is_host_name(host)).collect()
    }

    pub fn validate(&self, name: &str) -> Result<()> {
        match (self.kind, &self.run, &self.ready) {
            (None, Some(_), Some(ready)) => {
                ensure!(
                    is_loopback(ready)
                        && matches!(ready.scheme(), "http" | "tcp")
                        && self.port() > 0,
                    "`ready` must be on this machine, as http://127.0.0.1:8181/v1/config or tcp://127.0.0.1:5432 is"
                );
                ensure!(
                    self.port.is_none(),
                    "`port` is for a `kind`; a command has `ready` and `ports`"
                );
            }
            (Some(_), None, None) => {
                ensure!(self.ports.is_empty(), "a `kind` listens on one port, which `port` gives");
                ensure!(self.port() > 0, "`port` cannot be 0");
                ensure!(is_host_name(name), "`{name}` cannot be a host name");
            }
            _ => bail!("give either `kind`, or `run` and `ready`"),
        }
        ensure!(
            self.buckets.is_empty() || self.kind == Some(ServiceKind::Minio),
            "only the kind `minio` has `buckets`"
        );
        if let Some(bucket) = self.buckets.iter().find(|name| !is_bucket_name(name)) {
            bail!(
                "`{bucket}` is no bucket name, which has 3 to 63 small letters, digits, `.` and `-`"
            );
        }
        if let Some(alias) = self.aliases.iter().find(|alias| !is_host_name(alias)) {
            bail!("`{alias}` cannot be a host name");
        }
        if let Some((name, _)) = self.env.iter().find(|(name, value)| !is_variable(name, value)) {
            bail!("`{name}` cannot be the name and value of a variable");
        }
        Ok(())
    }
}

pub fn is_variable(name: &str, value: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0')
}

pub fn is_bucket_name(name: &str) -> bool {
    regex!(r"\A[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]\z").is_match(name)
}

fn is_host_name(name: &str) -> bool {
    regex!(r"\A[A-Za-z0-9_][-A-Za-z0-9_.]*\z").is_match(name)
}
