//! `[services]` and `[warehouse]`, from the containers of a compose file.

use toml_edit::{Array, InlineTable, Item, Table, value};

use super::buckets::{self, makes_buckets};
use super::compose::{Compose, ComposeVariables, Container};
use super::pages::groups;
use super::{CourseSurvey, InitDraft};
use crate::course::{Service, ServiceKind};
use crate::text::{has_word, regex};

/// A container that one of the built-in service kinds can replace.
pub struct Served<'a> {
    pub container: &'a Container,
    pub service: Service,
    /// The container's own port, if the service moves to the published port because the pages use that one.
    moved_from: Option<u16>,
}

pub struct Servers<'a>(Vec<Served<'a>>);

fn kind_of(container: &Container) -> Option<ServiceKind> {
    match container.image.rsplit('/').next()? {
        "minio" if !makes_buckets(container) => Some(ServiceKind::Minio),
        "iceberg-rest" | "iceberg-rest-fixture" => Some(ServiceKind::IcebergRest),
        "postgres" => Some(ServiceKind::Postgres),
        _ => None,
    }
}

/// Whether a reader's code may run in this container. The Python that runs the pages replaces it.
pub fn is_the_readers(container: &Container) -> bool {
    container.image.is_empty() || has_a_readers_name(container)
}

fn has_a_readers_name(container: &Container) -> bool {
    let name = if container.image.is_empty() { &container.name } else { &container.image };
    regex!("jupyter|spark|notebook|python|pyiceberg").is_match(name)
}

impl<'a> Servers<'a> {
    pub fn of(compose: &'a Compose, survey: &CourseSurvey, draft: &mut InitDraft) -> Self {
        let (mut all, mut others) = (Vec::<Served>::new(), Vec::new());
        for container in &compose.containers {
            let served = kind_of(container).map(|kind| Served::new(container, kind, survey));
            let is_free =
                |new: &Served| all.iter().all(|old| old.service.port() != new.service.port());
            match served.filter(is_free) {
                Some(served) => all.push(served),
                None if makes_buckets(container) || has_a_readers_name(container) => {}
                None if container.image.is_empty() => others.push(format!("`{}`", container.name)),
                None => others.push(format!("`{}` ({})", container.name, container.image)),
            }
        }
        // A repository often has one compose file, and folders of pages that do not use it.
        let has_a_use =
            regex!(r"(?i)\bspark\b|%sql\b|s3a?://|postgres|load_catalog\([^,)]*\)|environ|getenv");
        let is_used =
            survey.lessons().any(|it| has_a_use.is_match(&it.code) || super::sql::has_sql(it))
                || all.iter().any(|it| survey.has(&it.service.port().to_string()));
        if !is_used {
            draft.doubt(all.drain(..).map(|it| format!("`{}`", it.container.name)), |names| {
                format!("the compose file has {names}, which no page seems to use, so there is no [services]")
            });
            return Self(all);
        }
        draft.doubt(others, |names| {
            format!("the compose file also has {names}, which is of no kind that lessoncheck runs. If pages need it, start it with `run` under [services]")
        });
        all.iter_mut().for_each(|it| it.service.env.retain(|_, value| !compose.is_private(value)));
        if let Some(store) = all.iter_mut().find(|it| it.service.kind == Some(ServiceKind::Minio)) {
            store.service.buckets = buckets::of(compose, survey, draft);
        }
        let servers = Self(all);
        servers.write(survey, draft);
        servers
    }

    pub fn first(&self, kind: ServiceKind) -> Option<&Service> {
        self.0.iter().map(|served| &served.service).find(|service| service.kind == Some(kind))
    }

    pub fn serves(&self, address: &str) -> bool {
        let has_port = |served: &Served| {
            let mut ports = served.moved_from.into_iter().chain([served.service.port()]);
            ports.any(|port| address.ends_with(&format!(":{port}")))
        };
        self.0.iter().any(has_port)
            || (address.starts_with("s3") && self.first(ServiceKind::Minio).is_some())
    }

    /// For each service whose port moved: every `host:port` that containers use for it, and the new address.
    fn moves(&self) -> Vec<(String, String)> {
        let of_one = |served: &Served| {
            let hosts = served.service.host_names(&served.container.name).into_iter();
            let (old, new) = (served.moved_from?, served.service.port());
            Some(hosts.map(move |host| (format!("{host}:{old}"), format!("{host}:{new}"))))
        };
        self.0.iter().filter_map(of_one).flatten().collect()
    }

    /// `text` from a container's settings, with each moved service's old port replaced by its new one.
    pub fn with_ports(&self, text: &str) -> String {
        self.moves().iter().fold(text.into(), |text, (old, new)| text.replace(old, new))
    }

    fn write(&self, survey: &CourseSurvey, draft: &mut InitDraft) {
        for Served { container, service, moved_from } in &self.0 {
            let mut table = Table::new();
            table["kind"] = value(service.kind.map_or("", ServiceKind::name));
            if let Some(port) = service.port {
                table["port"] = value(i64::from(port));
            }
            let usual =
                Service { aliases: Vec::new(), ..service.clone() }.host_names(&container.name);
            let is_called = |alias: &str| {
                survey.has(alias)
                    || self
                        .0
                        .iter()
                        .flat_map(|it| it.container.env.values())
                        .any(|it| has_word(it, alias))
            };
            let aliases: Vec<&String> = service
                .aliases
                .iter()
                .filter(|alias| !usual.contains(alias) && is_called(alias))
                .collect();
            for (key, list) in [("buckets", service.buckets.iter().collect()), ("aliases", aliases)]
            {
                if !list.is_empty() {
                    table[key] = value(Array::from_iter(list));
                }
            }
            let is_wanted = |name: &str| moved_from.is_none() || !name.ends_with("PORT");
            let env = service.env.iter().filter(|(name, _)| is_wanted(name));
            let env = InlineTable::from_iter(env.map(|(name, text)| (name, self.with_ports(text))));
            if !env.is_empty() {
                table["env"] = value(env);
            }
            draft.table("services")[&container.name] = Item::Table(table);
            let scripts = container.volumes.iter().filter(|(_, inner)| inner.contains("initdb.d"));
            draft.doubt(scripts.map(|(outer, _)| outer.clone()), |names| {
                format!("`{}` runs {names} as it starts, and the service does not. If pages need that, use a `prelude`", container.name)
            });
        }
        draft.replace.extend(self.moves().into_iter().filter(|(old, _)| survey.has(old)));
        self.write_warehouse(survey, draft);
    }

    fn write_warehouse(&self, survey: &CourseSurvey, draft: &mut InitDraft) {
        // With `uri`, facts are read from that catalog alone, so it is left out if the pages may use another.
        let is_called = |service: &&Service| match service.kind {
            Some(ServiceKind::Postgres) => survey.has("postgresql"),
            kind => kind == Some(ServiceKind::IcebergRest),
        };
        let has_others = ["sqlite:", "hadoop"].iter().any(|sign| survey.has(sign));
        let catalogs: Vec<&Service> =
            self.0.iter().map(|it| &it.service).filter(is_called).collect();
        if let ([catalog], false) = (&catalogs[..], has_others) {
            draft.table("warehouse")["uri"] = value(catalog.catalog_uri());
        }
        if let Some(store) = self.first(ServiceKind::Minio) {
            draft.table("warehouse")["properties"] =
                value(InlineTable::from_iter([("s3.endpoint", store.endpoint())]));
        }
    }
}

impl<'a> Served<'a> {
    fn new(container: &'a Container, kind: ServiceKind, survey: &CourseSurvey) -> Self {
        let mut service = Service {
            kind: Some(kind),
            env: env_of(container, kind),
            aliases: container.aliases.clone(),
            ..Service::default()
        };
        let given = groups(
            regex!(r#"--address[ =]["']?[\w.]*:([0-9]+)|(?:^| )-p ([0-9]+)\b"#),
            &container.command,
        );
        service.port =
            given.first().and_then(|port| port.parse().ok()).filter(|port| *port != service.port());
        let inner = service.port();
        let outer = container.ports.iter().find(|(outer, own)| *own == inner && *outer != inner);
        let outer = outer.map(|(outer, _)| *outer).filter(|outer| survey.has(&outer.to_string()));
        service.port = outer.or(service.port);
        Self { container, service, moved_from: outer.map(|_| inner) }
    }
}

fn env_of(container: &Container, kind: ServiceKind) -> ComposeVariables {
    let mut env = container.env.clone();
    env.retain(|name, _| name != "MINIO_DEFAULT_BUCKETS");
    if kind == ServiceKind::IcebergRest {
        // Unlike Apache's fixture, the `iceberg-rest` image lets a table be created before its namespace.
        if container.image.ends_with("/iceberg-rest") {
            env.entry("CATALOG_JDBC_STRICT__MODE".into()).or_insert("false".into());
        }
        let is_in_the_container =
            |path: &&mut String| path.starts_with('/') || path.starts_with("file:");
        if let Some(warehouse) = env.get_mut("CATALOG_WAREHOUSE").filter(is_in_the_container) {
            *warehouse = "${PWD}/warehouse".into();
        }
    }
    env
}
