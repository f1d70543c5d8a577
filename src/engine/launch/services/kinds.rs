//! Starts MinIO, PostgreSQL or the REST fixture on loopback, configured by the same variables as their
//! container images.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result};

use crate::course::{Service, ServiceKind};
use crate::engine::launch::{ProcessEnv, bash_command, passed_variables};
use crate::engine::{Job, Workbench};

/// The folder for the services' data. It is in the home folder, and so part of a lesson's state. The
/// search for tables skips folders with such a name.
const DATA: &str = ".lessoncheck-services";

/// The command that starts a service which has a `kind`.
pub fn command(name: &str, service: &Service, job: &Job, bench: &Workbench) -> Result<Command> {
    let program = job.tools.programs.get(name).context("its program was not set up")?;
    // As in a container, the service sees none of the course's variables. They may include a
    // `CATALOG_URI` that is meant for clients.
    let mut env = ProcessEnv::new(bench, &passed_variables(&[]), None);
    env.export("AWS_EC2_METADATA_DISABLED", "true");
    let (script, defaults) = match service.kind {
        Some(ServiceKind::IcebergRest) => {
            env.export("CLASSPATH", &job.tools.class_path);
            env.export("LESSONCHECK_MAIN", include_str!("LoopbackCatalog.java"));
            env.export("LESSONCHECK_HOSTS", job.host_names().join(" "));
            (include_str!("rest.bash"), rest_defaults(job))
        }
        Some(ServiceKind::Postgres) => (include_str!("postgres.bash"), BTreeMap::new()),
        _ => {
            env.export("LESSONCHECK_BUCKETS", service.buckets.join(" "));
            (include_str!("minio.bash"), BTreeMap::new())
        }
    };
    env.export_all(&defaults.into_iter().chain(service.env.clone()).collect());
    let script = format!("set -e; mkdir -p \"$1\"; cd \"$1\"; program=$2 port=$3\n{script}");
    let mut command = bash_command(&env, &script)?;
    command.arg(bench.seen.home.join(DATA).join(name)).arg(program).arg(service.port().to_string());
    Ok(command)
}

/// The REST fixture's default variables, which point its S3 client at the course's own store and never
/// at a cloud.
fn rest_defaults(job: &Job) -> BTreeMap<String, String> {
    let mut all = vec![
        ("CATALOG_JDBC_STRICT__MODE", "true".to_string()),
        ("CATALOG_S3_PATH__STYLE__ACCESS", "true".into()),
        ("AWS_REGION", "us-east-1".into()),
    ];
    if let Some(store) = job.store() {
        all.push(("CATALOG_S3_ENDPOINT", store.endpoint()));
        let keys = store.keys().map(String::from);
        all.extend(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].into_iter().zip(keys));
    }
    all.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
