//! One package to install, or one limit on a package's version.

use std::path::{Path, PathBuf};

use pep508_rs::VersionOrUrl;

use crate::text::regex;

/// A requirement that names its package, in the standard form.
pub type Named = pep508_rs::Requirement<url::Url>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Requirement {
    /// As the installer gets it.
    pub text: String,
    pub role: Role,
    pub hashes: Vec<String>,
    /// Its other options, such as ` --config-settings=a=b`.
    pub settings: String,
    /// It is from a requirements file, which an installer can read by itself.
    pub is_in_file: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Installed,
    Editable,
    /// It limits the version, if something else asks for the package.
    Constraint,
}

impl Requirement {
    pub fn new(text: &str) -> Self {
        Self { text: text.trim().into(), ..Self::default() }
    }

    /// `None` for a bare path or address, and for what is no requirement at all.
    pub fn named(&self) -> Option<Named> {
        self.text.parse().ok()
    }

    /// Its package, as an index spells it.
    pub fn name(&self) -> Option<String> {
        let before_a_path = || {
            let (name, _) = self.text.split_once('@').filter(|_| self.local_path().is_some())?;
            name.parse::<Named>().ok()
        };
        self.named().or_else(before_a_path).map(|it| it.name.to_string())
    }

    /// Whether an index supplies it, so that it has other releases.
    pub fn is_of_an_index(&self) -> bool {
        self.named().is_some_and(|it| !matches!(it.version_or_url, Some(VersionOrUrl::Url(_))))
    }

    /// The same package with the same extras, in any version.
    pub fn unpinned(&self) -> Self {
        match self.named().filter(|_| self.is_of_an_index()) {
            Some(named) => Self::new(&Named { version_or_url: None, ..named }.to_string()),
            None => self.clone(),
        }
    }

    /// The project or the archive that it installs from, if that is on this machine.
    pub fn local_path(&self) -> Option<&str> {
        let text = &self.text;
        if !text.starts_with('.') && !["/", "\\", ".whl", ".tar"].iter().any(|it| text.contains(it))
        {
            return None;
        }
        let place = regex!(concat!(
            r"^(?:[-\w.\[\], ]+@ *)?(?:file:(?://)?)?",
            r"((?:[A-Za-z]:)?(?:\.|[^:\[;@=<>]*(?:[/\\]|\.whl|\.tar\.gz))[^:\[;]*?)\s*(?:[\[;].*)?$",
        ));
        Some(place.captures(text)?.get(1)?.as_str())
    }

    /// The same requirement, installed from `place`.
    pub fn moved_to(&self, place: &Path) -> Self {
        let Some(path) = self.local_path() else { return self.clone() };
        let start = path.as_ptr().addr() - self.text.as_ptr().addr();
        let (name, rest) = (&self.text[..start], &self.text[start + path.len()..]);
        let name = name.trim_end_matches("//").trim_end_matches("file:");
        // After a name, pip takes only an address.
        let place = match url::Url::from_file_path(place) {
            Ok(address) if !name.is_empty() => address.to_string(),
            _ => place.display().to_string(),
        };
        Self { text: format!("{name}{place}{rest}"), ..self.clone() }
    }

    /// As a line of a requirements file, without its hashes.
    pub fn line(&self) -> String {
        let start = if self.role == Role::Editable { "-e " } else { "" };
        // As an address, a path can have any character. pip then takes extras only after a name.
        let address = self.place(&[]).and_then(|place| url::Url::from_file_path(place).ok());
        match (self.local_path(), address) {
            (Some(path), Some(address)) if self.text == path => format!("{start}{address}"),
            _ if self.role == Role::Editable && self.text.contains(' ') => {
                format!("-e \"{}\"", self.text)
            }
            _ => format!("{start}{}", self.text),
        }
    }

    /// Where its project or archive is. A relative path starts at the first of `folders` that has it.
    pub fn place(&self, folders: &[&Path]) -> Option<PathBuf> {
        let path = self.local_path()?;
        let decoded = url::Url::parse(&format!("file://{path}"))
            .ok()
            .filter(|_| self.text.contains("file://"))
            .and_then(|address| address.to_file_path().ok());
        let path = decoded.unwrap_or(path.into());
        let mut places = folders.iter().map(|folder| folder.join(&path));
        let found =
            places.find(|it| is_installable(it)).or(Some(path).filter(|it| it.is_absolute()));
        dunce::canonicalize(found?).ok()
    }
}

/// Whether `place` is a file, or the folder of a project.
pub fn is_installable(place: &Path) -> bool {
    place.is_file() || ["pyproject.toml", "setup.py"].iter().any(|it| place.join(it).is_file())
}
