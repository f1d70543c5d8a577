//! Takes a program from PATH, or installs a pinned build of it from conda-forge.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::install_once;
use crate::engine::environment::installer;
use crate::progress::Progress;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Located {
    /// The program's real path, since such a program finds its own files relative to that path.
    pub path: PathBuf,
    /// The paths that the program needs to read.
    pub files: Vec<PathBuf>,
}

pub const MINIO: [&str; 2] = ["minio", "minio-server=2025.01.20.14.49.07"];
pub const POSTGRES: [&str; 2] = ["initdb", "postgresql=17.10"];
pub const JAVA: [&str; 2] = ["java", "openjdk=17.0.18"];
pub const MAVEN: [&str; 2] = ["mvn", "maven=3.9.16"];

/// Finds the program `name` on PATH, or else installs the conda-forge `package` that has it.
pub fn locate([name, package]: [&str; 2], progress: &Progress) -> Result<Located> {
    if let Ok(path) = which::which(name).map_err(anyhow::Error::from).and_then(real) {
        return Ok(Located { files: files_of(&path), path });
    }
    let install = |folder: &Path| {
        let micromamba = which::which("micromamba").ok().with_context(|| {
            format!(
                "`{name}` is not on PATH. Install it, or install micromamba, with which lessoncheck gets {package} from conda-forge"
            )
        })?;
        progress.say(&format!("installing {package} (only the first time)"));
        let mut command = Command::new(micromamba);
        command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        command.arg("--prefix").arg(folder).arg(package);
        installer::run(command, progress).with_context(|| format!("cannot install {package}"))
    };
    let folder = install_once(package, progress, install)?;
    let path = which::which_in(name, Some(folder.join("bin")), &folder)
        .with_context(|| format!("{package} has no `{name}` in {}", folder.display()))?;
    Ok(Located { path: real(path)?, files: vec![folder] })
}

fn real(path: PathBuf) -> Result<PathBuf> {
    Ok(dunce::canonicalize(path)?)
}

/// The paths that `program` needs to read. Only the parts of its prefix that surely belong to it are
/// listed, since the prefix may be a shared folder such as `~/.local`.
pub fn files_of(program: &Path) -> Vec<PathBuf> {
    let mut files = vec![program.to_path_buf()];
    let mut above = program.ancestors().skip(2).take(3);
    if let Some(environment) = above.find(|folder| folder.join("conda-meta").is_dir()) {
        files.extend(["bin", "lib", "share"].map(|part| environment.join(part)));
    } else if let Some(top) = program.ancestors().nth(2) {
        let parts: &[&str] = match program.file_name().and_then(|name| name.to_str()) {
            Some("java") if top.join("release").is_file() => &["bin", "conf", "lib", "release"],
            Some("initdb") if top.join("share/postgres.bki").is_file() => &["bin", "lib", "share"],
            Some("initdb") => &["bin", "lib", "share/postgresql"],
            _ => &[],
        };
        files.extend(parts.iter().map(|part| top.join(part)));
    }
    files
}
