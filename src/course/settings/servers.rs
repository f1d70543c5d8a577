//! What the settings say about servers: the services, where the tables are, and the secrets for that.

use anyhow::Result;

use super::Settings;
use crate::course::secrets::passed_secrets;
use crate::course::{Service, ServiceKind};
use crate::warehouse::remote::{Remote, is_loopback};

impl Settings {
    /// The servers that hold the tables, if any do.
    pub fn remote(&self) -> Result<Option<Remote>> {
        let services: Vec<_> = self.services().collect();
        let written = self.warehouse.as_ref().map(|it| it.get_ref().clone()).unwrap_or_default();
        written.remote(&self.pass_env, &services).map_err(|error| match &self.warehouse {
            Some(warehouse) => self.error(warehouse, error),
            None => error,
        })
    }

    /// The values that are replaced with stars in whatever steps and services print.
    pub fn secrets(&self) -> Vec<String> {
        let mut all = passed_secrets(&self.pass_env);
        if let Some(warehouse) = self.warehouse.as_ref().filter(|it| it.get_ref().is_remote()) {
            all.extend(warehouse.get_ref().secrets(&self.pass_env));
        }
        all
    }

    /// Whether [`Self::secrets`] could return any value on some machine, whichever variables are set on
    /// this one.
    pub fn may_have_secrets(&self) -> bool {
        !self.pass_env.is_empty()
            || self.warehouse.as_ref().is_some_and(|it| it.get_ref().is_remote())
    }

    /// The services in starting order: first MinIO and PostgreSQL, which others may need, and then the
    /// rest, each group in the order written.
    pub fn services(&self) -> impl Iterator<Item = (&String, &Service)> {
        let mut all: Vec<_> = self.services.iter().collect();
        let is_store =
            |it: &Service| matches!(it.kind, Some(ServiceKind::Minio | ServiceKind::Postgres));
        all.sort_by_key(|(_, service)| (!is_store(service.get_ref()), service.span().start));
        all.into_iter().map(|(name, service)| (name, service.get_ref()))
    }

    pub fn has_services(&self) -> bool {
        !self.services.is_empty()
    }

    /// Whether the tables are on a server that is not among the services.
    pub fn has_outside_server(&self) -> bool {
        let is_served = |url: &url::Url| {
            let mut ports = self.services().flat_map(|(_, service)| service.all_ports());
            is_loopback(url) && ports.any(|port| url.port_or_known_default() == Some(port))
        };
        self.remote()
            .map_or(true, |remote| remote.is_some_and(|it| !it.addresses().iter().all(is_served)))
    }
}
