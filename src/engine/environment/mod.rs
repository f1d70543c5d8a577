//! The virtual environments that are built for a course's requirements, and kept in the cache.

mod building;
mod bytecode;
mod clean_copy;
mod installation;
pub mod installer;
mod pip_config;
mod pip_or_uv;
mod pythons;
mod releases;
mod remembered;
mod request;
mod shelf;
mod trials;

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use chrono::NaiveDate;

pub use bytecode::Compiling;
pub use installation::Installation;
pub use pip_or_uv::require_uv;
pub use pythons::Minor;
pub use releases::Release;
pub use remembered::described;
pub use trials::{Limits, Trials};

use crate::course::requirements::Requirements;
use crate::files;
use crate::progress::Progress;
use building::{Builder, WrongPython};
use installer::is_unanswered;
use pip_or_uv::{Installer, Resolved};
use request::InstallRequest;
use shelf::{Kept, Shelf};

/// The environment that some lessons need.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    /// The user's Python.
    pub base: &'a Path,
    /// Another Python may replace `base`, if the requirements do not support its version.
    pub may_change_python: bool,
    pub requirements: &'a Requirements,
    pub as_of: Option<NaiveDate>,
    /// An environment to layer the new one on, so that the packages of both can be imported.
    pub beneath: Option<&'a Installation>,
    /// A cached environment is used only if the index has no newer releases for it.
    pub wants_newest: bool,
}

pub struct Provided {
    pub installation: Installation,
    /// When the installed versions were last known to be the newest that the requirements allow.
    pub resolved: SystemTime,
    /// The newest versions were wanted, but the index did not answer, so a cached environment is used.
    pub is_outdated: bool,
}

pub fn provide(wish: &Wish, progress: &Progress) -> Result<Provided> {
    let (shelf, installer) = (Shelf::of(wish)?, Installer::find(wish.base, progress)?);
    let index = installer.config.key(&wish.requirements.options);
    let latest = || shelf.usable().find(|kept| kept.index == index);
    let provided = |Kept { installation, resolved, .. }, is_outdated| Provided {
        installation,
        resolved,
        is_outdated,
    };
    if let Some(kept) = latest()
        && !wish.wants_newest
    {
        return Ok(provided(kept, false));
    }
    let _lock = installer::lock(&shelf.folder, "the Python environment", progress)?;
    let old = match latest() {
        Some(kept) if !wish.wants_newest => return Ok(provided(kept, false)),
        old => old,
    };
    let folder = shelf.make_room(&index)?;
    let renewed = renew(wish, &installer, old, &folder).and_then(|renewed| match renewed {
        Renewed::Same(old) => files::remove_tree(&folder).map_err(Into::into).and(old.confirmed()),
        Renewed::Built(installation) => shelf.keep(installation, &index, &folder),
    });
    let error = match renewed {
        Ok(kept) => return Ok(provided(kept, false)),
        Err(error) => error,
    };
    let _ = files::remove_tree(&folder);
    match latest().or_else(|| shelf.usable().next()) {
        Some(kept) if wish.wants_newest && is_unanswered(&error) => Ok(provided(kept, true)),
        _ => Err(explained(wish, &error)),
    }
}

enum Renewed {
    Same(Kept),
    Built(Installation),
}

fn renew(wish: &Wish, installer: &Installer, old: Option<Kept>, folder: &Path) -> Result<Renewed> {
    if wish.as_of.is_some() {
        require_uv("`as-of`")?;
    }
    let copies = folder.join("projects");
    let requirements = &clean_copy::of(wish.requirements, &copies)?;
    let request = InstallRequest {
        requirements,
        as_of: wish.as_of,
        // uv caches a `find-links` file by its name, and would miss that the file was rebuilt.
        is_fresh: wish.wants_newest
            || !installer.config.linked_files(&requirements.options).is_empty(),
        folder: &folder.join("request"),
    };
    let why = match old {
        None => "only the first time",
        Some(old) => match installer.resolve(&old.installation.executable, None, request) {
            Ok(newest) if has_versions(&old.installation, &newest) => {
                return Ok(Renewed::Same(old));
            }
            Err(error) if is_unanswered(&error) => return Err(error),
            _ => "the index has other releases now",
        },
    };
    let day = wish.as_of.map(|day| format!(" as of {day}")).unwrap_or_default();
    installer.progress.say(&format!("setting up Python with {}{day} ({why})", wish.requirements));
    let base = wish.beneath.cloned().map_or_else(|| Installation::describe(wish.base), Ok)?;
    let mut built =
        Builder { wish, installer, request, base, folder: &folder.join("venv") }.build()?;
    if let Some(beneath) = wish.beneath {
        built = built.put_on(beneath)?;
    }
    built.sources = wish.requirements.places();
    // An index's password may be in the request.
    files::remove_tree(request.folder)?;
    if !clean_copy::are_kept(requirements) {
        files::remove_tree(&copies)?;
    }
    Ok(Renewed::Built(built))
}

/// Whether `python` has every package of `newest` in that version. Surplus packages need no check: a
/// dependency can only drop out when another package's version changes.
fn has_versions(python: &Installation, newest: &[Resolved]) -> bool {
    let installed = python.packages();
    let is_same = |it: &Resolved| {
        it.directory.is_some()
            || it.version.is_some() && installed.get(&it.name) == it.version.as_ref()
            // pip and setuptools come with the Python, and an installer does not upgrade them.
            || crate::text::is_among(&it.name, "pip setuptools")
    };
    newest.iter().all(is_same)
}

fn explained(wish: &Wish, error: &anyhow::Error) -> anyhow::Error {
    let advice = match wish.as_of {
        _ if error.is::<WrongPython>() => String::new(),
        Some(day) if !is_unanswered(error) => format!(
            "\nOnly releases up to {day} count, so check that no pin is newer, and that the index gives upload times."
        ),
        _ => "\nCheck the requirements and the network, or use --python PATH with an interpreter that has them.".into(),
    };
    anyhow!("cannot install {}: {error:#}{advice}", wish.requirements)
}

/// A package's normalised name, as an index spells it.
pub fn plain_name(name: &str) -> String {
    name.parse::<pep508_rs::PackageName>().map_or(name.into(), |it| it.to_string())
}
