//! The programs and jars that a course's services and Spark need, found or installed before anything runs.

mod conda;
mod maven;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::course::{ServiceKind, Settings, Spark};
use crate::engine::environment::installer;
use crate::files::{cache_folder, remove_tree};
use crate::progress::Progress;
use conda::Located;
pub(super) use conda::files_of;

/// The jars of Apache's REST fixture, as in its container image.
const REST_FIXTURE: [&str; 11] = [
    "org.apache.iceberg:iceberg-open-api:1.10.1:test-fixtures",
    "org.apache.iceberg:iceberg-core:1.10.1",
    "org.apache.iceberg:iceberg-core:1.10.1:tests",
    "org.apache.iceberg:iceberg-aws:1.10.1",
    "org.apache.iceberg:iceberg-aws-bundle:1.10.1",
    "org.apache.hadoop:hadoop-client-api:3.4.1",
    "org.apache.hadoop:hadoop-client-runtime:3.4.1",
    "org.eclipse.jetty:jetty-servlet:11.0.26",
    "org.postgresql:postgresql:42.7.7",
    "org.slf4j:slf4j-simple:2.0.17",
    "org.xerial:sqlite-jdbc:3.50.3.0",
];

/// The services and Spark settings of a lesson. Lessons for which these are equal share their tools.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wants {
    /// The name and the kind of each service that has a `kind`.
    kinds: Vec<(String, ServiceKind)>,
    spark: Option<Spark>,
}

#[derive(Clone, Default, Hash)]
pub struct ProvidedTools {
    /// The program of each service that has a `kind`, by the service's name. For the REST fixture, it
    /// is Java.
    pub programs: BTreeMap<String, PathBuf>,
    /// The class path of the REST fixture.
    pub class_path: String,
    /// The variables by which Spark finds its jars.
    pub variables: BTreeMap<&'static str, String>,
    /// The paths that a sandbox must mount for these programs and jars.
    pub files: Vec<PathBuf>,
}

impl Wants {
    pub fn of(settings: &Settings) -> Self {
        let kinds = settings.services().filter_map(|(name, it)| Some((name.clone(), it.kind?)));
        Self { kinds: kinds.collect(), spark: settings.spark().cloned() }
    }
}

impl ProvidedTools {
    pub fn provide(wants: &Wants, progress: &Progress) -> Result<Self> {
        let mut tools = Self::default();
        for (name, kind) in &wants.kinds {
            let added = tools.add_service(name, *kind, progress);
            added.with_context(|| format!("the service `{name}` cannot be started"))?;
        }
        if let Some(spark) = &wants.spark {
            tools.add_spark(spark, progress).context("[spark] cannot be set up")?;
        }
        Ok(tools)
    }

    fn add_spark(&mut self, spark: &Spark, progress: &Progress) -> Result<()> {
        if !spark.jars.is_empty() {
            let jars = maven::class_path(&spark.jars.join(" "), &spark.jars, progress)?;
            self.variables.insert("SPARK_DIST_CLASSPATH", jars);
        }
        // Resolve each package separately, since two pages may ask for different versions of the same one.
        for package in &spark.packages {
            maven::class_path(package, &[package], progress)?;
            let repository = url::Url::from_directory_path(maven::repository()?).ok();
            self.variables.extend(repository.map(|it| ("DEFAULT_ARTIFACT_REPOSITORY", it.into())));
        }
        self.files.push(maven::repository()?);
        if std::env::var_os("JAVA_HOME").is_none() {
            let java = conda::locate(conda::JAVA, progress)?;
            // The `java` on PATH may be only a wrapper script, with no Java home around it.
            if java_home(&java).join("release").is_file() {
                self.variables.insert("JAVA_HOME", java_home(&java).display().to_string());
            }
            self.files.extend(java.files);
        }
        Ok(())
    }

    fn add_service(&mut self, name: &str, kind: ServiceKind, progress: &Progress) -> Result<()> {
        let wanted = match kind {
            ServiceKind::Minio => conda::MINIO,
            ServiceKind::Postgres => conda::POSTGRES,
            ServiceKind::IcebergRest => {
                self.class_path = maven::class_path("the REST fixture", &REST_FIXTURE, progress)?;
                self.files.push(maven::repository()?);
                conda::JAVA
            }
        };
        let Located { path, files } = conda::locate(wanted, progress)?;
        self.programs.insert(name.into(), path);
        self.files.extend(files);
        Ok(())
    }
}

fn java_home(java: &Located) -> &Path {
    java.path.ancestors().nth(2).unwrap_or(&java.path)
}

/// The cache's folder for `what`, which `install` fills unless an earlier run has.
fn install_once(
    what: &str,
    progress: &Progress,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let programs = cache_folder()?.join("programs");
    // Installations hold their own absolute path. With that path in the key, a moved cache is not reused.
    let key = blake3::hash(format!("{} {what}", programs.display()).as_bytes());
    let folder = programs.join(&key.to_hex()[..16]);
    // Written last, so a folder without it is an install that was interrupted.
    let ready = folder.join("lessoncheck-ready");
    if !ready.exists() {
        let _lock = installer::lock(&folder, "an installation", progress)?;
        if !ready.exists() {
            remove_tree(&folder)?;
            install(&folder)?;
            std::fs::write(ready, what)?;
        }
    }
    Ok(folder)
}
