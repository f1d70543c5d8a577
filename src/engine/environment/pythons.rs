//! Which version of Python some requirements can be installed on, and where to get it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};
use pep508_rs::VersionOrUrl;
use pep508_rs::pep440_rs::{Version, VersionSpecifiers};

use super::Installation;
use super::installer::InstallerError;
use super::pip_config::variable;
use super::pip_or_uv::{Installer, Resolved};
use super::request::InstallRequest;
use crate::course::requirements::Named;
use crate::text::regex;

/// A minor version of Python 3, such as the 11 of 3.11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Minor(pub u64);

impl Minor {
    /// The oldest version that lessoncheck's own scripts run on.
    const OLDEST: Self = Self(8);

    pub fn of(version: &str) -> Self {
        Self(version.split('.').nth(1).and_then(|it| it.parse().ok()).unwrap_or(0))
    }

    /// The newest version that was out on `day`. Since 3.8, one has been released each October.
    pub fn newest_on(day: NaiveDate) -> Self {
        let year = day.year() - i32::from(day.month() <= 10);
        Self(u64::try_from(year - 2011).unwrap_or(0)).max(Self::OLDEST)
    }

    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (Self::OLDEST.0..=Self::newest_on(chrono::Utc::now().date_naive()).0).map(Self)
    }

    /// Whether each of `ranges` allows the first or the last patch release of this version.
    pub fn is_within(self, ranges: &[VersionSpecifiers]) -> bool {
        let releases = [0, 99].map(|patch| Version::new([3, self.0, patch]));
        ranges.iter().all(|range| releases.iter().any(|it| range.contains(it)))
    }

    /// The path of this version's interpreter, if uv finds one without a download.
    pub fn installed(self, installer: &Installer) -> Option<PathBuf> {
        let mut uv = installer.uv()?;
        uv.args(["python", "find", "--system", "--no-project", &self.to_string()]);
        let found = uv.output().ok().filter(|it| it.status.success())?;
        Some(String::from_utf8_lossy(&found.stdout).trim().into())
    }
}

impl std::fmt::Display for Minor {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "3.{}", self.0)
    }
}

/// The Pythons on which uv can resolve `request`, the best first.
///
/// Versions that need fewer builds from source rank first, then those that were out by the request's
/// date. Ties go to installed versions, and then to the nearest to the user's own.
pub fn ranked(
    installer: &Installer,
    base: &Installation,
    request: InstallRequest,
) -> anyhow::Result<Vec<Minor>> {
    let own = Minor::of(&base.version);
    let is_too_young = |it: Minor| request.as_of.is_some_and(|day| it > Minor::newest_on(day));
    let others = Minor::all().filter(|it| *it != own);
    let (mut found, mut first_error) = (Vec::new(), None);
    for minor in
        [own].into_iter().chain(others).filter(|it| it.is_within(&request.requirements.python))
    {
        let version = (minor != own).then(|| format!("{minor}.99"));
        match installer.resolve(&base.executable, version.as_deref(), request) {
            Ok(packages) => {
                refuse_undated(&packages, request)?;
                let builds = packages
                    .iter()
                    .filter(|it| it.wheels.is_empty() && it.directory.is_none())
                    .count();
                if minor == own && builds == 0 && !is_too_young(own) {
                    // The user's own version is best. Older ones are a fallback, in case an installed
                    // package rules it out.
                    let older = Minor::all()
                        .rev()
                        .filter(|it| *it < own && it.is_within(&request.requirements.python));
                    return Ok([own].into_iter().chain(older).collect());
                }
                let is_absent = minor != own && minor.installed(installer).is_none();
                found.push((
                    builds,
                    is_too_young(minor),
                    is_absent,
                    minor.0.abs_diff(own.0),
                    minor,
                ));
            }
            Err(error) if super::installer::is_unanswered(&error) => return Err(error),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    found.sort();
    match first_error {
        Some(error) if found.is_empty() => Err(error),
        _ => Ok(found.into_iter().map(|(.., minor)| minor).collect()),
    }
}

/// Under a date, refuses an unpinned package whose wheel has no upload time. uv takes a wheel from
/// `find-links` whatever the date, which is intended only if the course itself sets `find-links`.
fn refuse_undated(packages: &[Resolved], request: InstallRequest) -> anyhow::Result<()> {
    let InstallRequest { requirements, as_of, .. } = request;
    let has_links = requirements.options.iter().any(|it| it.0 == "find-links");
    let is_undated =
        |it: &&Resolved| it.wheels.iter().any(|wheel| !wheel.contains_key("upload-time"));
    match packages.iter().filter(is_undated).find(|it| !requirements.pins(&it.name)) {
        Some(Resolved { name, .. }) if as_of.is_some() && !has_links => {
            anyhow::bail!(
                "{name} would come from your `find-links`, where files have no date; pin it, or unset that"
            )
        }
        _ => Ok(()),
    }
}

/// The Python that pip's `error` says a requirement needs, such as `>=3.11`.
pub fn asked_for_by_pip(error: &anyhow::Error) -> Option<String> {
    let log = error.downcast_ref::<InstallerError>()?.log.join("\n");
    if let Some(found) = regex!(r"requires a different Python: \S+ not in '([^']+)'").captures(&log)
    {
        return Some(found[1].into());
    }
    let unmet = regex!(r"(?m)No matching distribution found for (.+)").captures(&log)?;
    let unmet: Named = unmet[1].parse().ok()?;
    let would_do = |version: &str| match (&unmet.version_or_url, version.parse()) {
        (Some(VersionOrUrl::VersionSpecifier(range)), Ok(version)) => range.contains(&version),
        _ => true,
    };
    // pip lists the skipped releases of every package in one line, so the last match is the likeliest.
    let passed_over = regex!(r"(?m)(\S+) Requires-Python ([^;\n]+)").captures_iter(&log);
    passed_over.filter(|it| would_do(&it[1])).last().map(|it| it[2].into())
}

/// PATH, with each of pyenv's Pythons put ahead of pyenv's shims, which run only the active version.
pub fn search_path() -> &'static OsString {
    static PATH: LazyLock<OsString> = LazyLock::new(|| {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let root = variable("PYENV_ROOT").map(PathBuf::from);
        let root = root.or_else(|| Some(std::env::home_dir()?.join(".pyenv"))).unwrap_or_default();
        let mut folders = Vec::from_iter(std::env::split_paths(&path));
        if let Some(shims) = folders.iter().position(|it| *it == root.join("shims")) {
            let versions = root.join("versions").read_dir().into_iter().flatten().flatten();
            let mut programs = Vec::from_iter(versions.map(|it| Path::join(&it.path(), "bin")));
            programs.sort_by(|one, other| other.cmp(one));
            folders.splice(shims..shims, programs);
        }
        std::env::join_paths(folders).unwrap_or(path)
    });
    &PATH
}
