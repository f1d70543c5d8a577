//! One package to install, or one limit on a package's version.

use std::path::{Path, PathBuf};

use pep508_rs::VersionOrUrl;
use pep508_rs::pep440_rs::Operator;

use crate::text::regex;

/// A requirement that names its package, in the standard form.
pub type Named = pep508_rs::Requirement<url::Url>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Requirement {
    /// The requirement as it is passed to the installer.
    pub text: String,
    pub role: RequirementRole,
    pub hashes: Vec<String>,
    /// Its options other than `--hash`, each with a leading space, such as ` --config-settings=a=b`.
    pub settings: String,
    /// The requirement comes from a requirements file, which an installer can read by itself.
    pub is_in_file: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RequirementRole {
    #[default]
    Installed,
    Editable,
    /// Limits the package's version, but only if another requirement asks for the package.
    Constraint,
}

impl Requirement {
    pub fn new(text: &str) -> Self {
        Self { text: text.trim().into(), ..Self::default() }
    }

    /// The parsed requirement. `None` for a bare path or URL, and for text that is not a requirement.
    pub fn named(&self) -> Option<Named> {
        self.text.parse().ok()
    }

    /// Whether it allows only one version. `==3.4.*` allows many, and `==` in a marker is about no version.
    pub fn is_exact(&self) -> bool {
        match self.named().and_then(|named| named.version_or_url) {
            Some(VersionOrUrl::VersionSpecifier(allowed)) => allowed
                .iter()
                .any(|it| matches!(it.operator(), Operator::Equal | Operator::ExactEqual)),
            _ => false,
        }
    }

    /// The package's name, normalised as an index spells it.
    pub fn name(&self) -> Option<String> {
        let before_a_path = || match self.text.split_once('@') {
            Some((name, _)) if self.local_path().is_some() => name.parse::<Named>().ok(),
            _ => None,
        };
        self.named().or_else(before_a_path).map(|it| it.name.to_string())
    }

    /// Whether the package comes from an index, and so may have other releases.
    pub fn is_of_an_index(&self) -> bool {
        self.named().is_some_and(|it| !matches!(it.version_or_url, Some(VersionOrUrl::Url(_))))
    }

    /// The same package with the same extras, in any version.
    pub fn unpinned(&self) -> Self {
        match self.named() {
            Some(named) if self.is_of_an_index() => {
                Self::new(&Named { version_or_url: None, ..named }.to_string())
            }
            _ => self.clone(),
        }
    }

    /// The path of the local project or archive to install from, as written. `None` for anything else.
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
        // After `name @`, pip accepts only a URL.
        let place = match url::Url::from_file_path(place) {
            Ok(address) if !name.is_empty() => address.to_string(),
            _ => place.display().to_string(),
        };
        Self { text: format!("{name}{place}{rest}"), ..self.clone() }
    }

    /// The requirement as a line of a requirements file, without its hashes.
    pub fn line(&self) -> String {
        let start = if self.role == RequirementRole::Editable { "-e " } else { "" };
        // A `file:` URL can hold any character of a path. But pip accepts extras with a URL only after
        // a name, so only a bare path is converted.
        let address = self.place(&[]).and_then(|place| url::Url::from_file_path(place).ok());
        match (self.local_path(), address) {
            (Some(path), Some(address)) if self.text == path => format!("{start}{address}"),
            _ if self.role == RequirementRole::Editable && self.text.contains(' ') => {
                format!("-e \"{}\"", self.text)
            }
            _ => format!("{start}{}", self.text),
        }
    }

    /// The real path of the local project or archive. A relative path is resolved against the first of
    /// `folders` that contains it.
    pub fn place(&self, folders: &[&Path]) -> Option<PathBuf> {
        let path = self.local_path()?;
        let decoded = match url::Url::parse(&format!("file://{path}")) {
            Ok(address) if self.text.contains("file://") => address.to_file_path().ok(),
            _ => None,
        };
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
