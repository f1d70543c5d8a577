//! Fetches jars, with all that they depend on, into a Maven repository of the cache's own.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{conda, install_once};
use crate::engine::environment::installer;
use crate::files::cache_folder;
use crate::progress::Progress;

pub fn repository() -> Result<PathBuf> {
    Ok(cache_folder()?.join("programs/maven"))
}

/// Fetches the artifacts, and returns their class path. Each is `group:name:version`, with an optional
/// `:classifier`. `what` names them in messages.
pub fn class_path(
    what: &str,
    artifacts: &[impl AsRef<str>],
    progress: &Progress,
) -> Result<String> {
    let artifacts: Vec<&str> = artifacts.iter().map(AsRef::as_ref).collect();
    let repository = repository()?;
    let fetch = |folder: &Path| {
        let maven = conda::locate(conda::MAVEN, progress)
            .with_context(|| format!("{what} comes from Maven Central, and needs Maven"))?;
        progress.say(&format!("fetching {what} with Maven (only the first time)"));
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join("pom.xml"), project(&artifacts))?;
        let mut command = Command::new(maven.path);
        command.current_dir(folder).args(["--batch-mode", "--quiet", "--update-snapshots"]);
        command.arg(format!("-Dmaven.repo.local={}", repository.display()));
        command.args(["dependency:build-classpath", "-Dmdep.outputFile=class-path"]);
        if which::which("java").is_err() {
            command.env("JAVA_HOME", super::java_home(&conda::locate(conda::JAVA, progress)?));
        }
        installer::run(command, progress).with_context(|| format!("cannot fetch {what}"))
    };
    let folder = install_once(&artifacts.join(" "), progress, fetch)?;
    Ok(std::fs::read_to_string(folder.join("class-path"))?)
}

/// The text of a `pom.xml`. The names need no escaping, since they were checked when `course.toml` was read.
fn project(artifacts: &[&str]) -> String {
    let dependency = |artifact: &&str| {
        let parts =
            ["groupId", "artifactId", "version", "classifier"].iter().zip(artifact.split(':'));
        let parts: String = parts.map(|(tag, text)| format!("<{tag}>{text}</{tag}>")).collect();
        format!("<dependency>{parts}</dependency>")
    };
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>lessoncheck</groupId>\
        <artifactId>jars</artifactId><version>1</version><dependencies>{}</dependencies></project>",
        String::from_iter(artifacts.iter().map(dependency))
    )
}
