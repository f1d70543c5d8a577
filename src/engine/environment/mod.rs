//! Builds a virtual environment for a course's requirements, once, and keeps it in the cache.

mod installation;
pub mod installer;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

pub use installation::Installation;

use crate::course::requirements::local_path;
use crate::progress::Progress;
use crate::{files, platform, stamp};

/// Written last, so a folder without it is an install that was interrupted.
const READY: &str = "lessoncheck-ready.json";
/// Part of each environment's key. It goes up when they are built in another way.
const RECIPE: u32 = 2;

/// With `beneath`, the new environment also has the packages of that one.
pub fn provide(
    base: &Path,
    requirements: &[String],
    beneath: Option<&Installation>,
    progress: &Progress,
) -> Result<Installation> {
    if let Some(option) = requirements
        .iter()
        .find(|requirement| requirement.starts_with('-') || requirement.is_empty())
    {
        bail!("`{option}` is not a requirement; write one such as `pyarrow==27.0.0`");
    }
    let mut sorted = requirements.to_vec();
    sorted.sort();
    // A package that both have must keep the version that the course chose.
    let packages = beneath.map(Installation::packages).unwrap_or_default();
    let pins = String::from_iter(packages.iter().map(|(name, it)| format!("{name}=={it}\n")));
    sorted.extend(beneath.map(|python| {
        let both = [python.executable.as_os_str().as_encoded_bytes(), pins.as_bytes()].concat();
        format!("#{}", blake3::hash(&both))
    }));
    let real_base = dunce::canonicalize(base).unwrap_or(base.into());
    let key = blake3::hash(
        format!("{RECIPE}\n{}\n{}", real_base.display(), sorted.join("\n")).as_bytes(),
    );
    let folder = files::cache_folder()?.join("environments").join(&key.to_hex()[..16]);
    let sources: Vec<PathBuf> =
        sorted.iter().filter_map(|requirement| local_path(requirement)).map(Into::into).collect();
    let mut version = blake3::Hasher::new();
    for source in &sources {
        stamp::source(&mut version, source);
    }
    let version = version.finalize().to_string();
    if let Some(installation) = ready(&folder, &version) {
        return Ok(installation);
    }

    let _lock = installer::lock(&folder, "the Python environment", progress)?;
    if let Some(installation) = ready(&folder, &version) {
        return Ok(installation);
    }
    progress
        .say(&format!("setting up Python with {} (only the first time)", requirements.join(" ")));
    let built = build(base, &folder, requirements, &pins, progress).and_then(|mut built| {
        built.sources = sources;
        if let Some(beneath) = beneath {
            built = built.put_on(beneath)?;
        }
        files::write_atomically(&folder.join(READY), &serde_json::to_vec(&(&built, version))?)?;
        Ok(built)
    });
    if built.is_err() {
        let _ = files::remove_tree(&folder);
    }
    built.map_err(|error| {
        anyhow::anyhow!(
            "cannot install {}: {error:#}\nCheck the requirements and the network, or use --python PATH with an interpreter that has them.",
            requirements.join(" ")
        )
    })
}

/// `version` is that of the local projects among its requirements.
fn ready(folder: &Path, version: &str) -> Option<Installation> {
    let (installation, built_from): (Installation, String) =
        serde_json::from_slice(&std::fs::read(folder.join(READY)).ok()?).ok()?;
    // The Python that it was built from may be gone, or the cache may have been moved.
    (built_from == version
        && installation.executable.starts_with(folder)
        && installation.executable.is_file())
    .then_some(installation)
}

fn build(
    base: &Path,
    folder: &Path,
    requirements: &[String],
    pins: &str,
    progress: &Progress,
) -> Result<Installation> {
    let base = Installation::describe(base)?.executable;
    files::remove_tree(folder)?;
    let python = folder.join(platform::VENV_PYTHON);
    let (mut create, mut install);
    if let Ok(uv) = which::which("uv") {
        (create, install) = (Command::new(&uv), Command::new(&uv));
        create
            .args(["venv", "--no-project", "--seed", "--quiet", "--python"])
            .args([&base, folder]);
        install.args(["pip", "install", "--compile-bytecode", "--python"]).arg(&python);
        // From the caller's folder, uv would apply the overrides of the caller's own project.
        let top = folder.ancestors().last().unwrap_or(folder);
        for command in [&mut create, &mut install] {
            command.current_dir(top).env_remove("UV_OVERRIDE");
        }
    } else {
        (create, install) = (Command::new(&base), Command::new(&python));
        create.args(["-I", "-m", "venv"]).arg(folder);
        install.args([
            "-I",
            "-m",
            "pip",
            "install",
            "--compile",
            "--no-input",
            "--disable-pip-version-check",
            "--progress-bar=off",
        ]);
    }
    install.args(requirements);
    installer::run(create, progress)?;
    if !pins.is_empty() {
        // From its own folder, since uv would split a path at its spaces.
        std::fs::write(folder.join("pins.txt"), pins)?;
        install.args(["--constraint", "pins.txt"]).current_dir(folder);
    }
    installer::run(install, progress)?;
    Installation::describe(&python)
}
