//! Reads pip's settings for where packages come from, and passes them on. uv does not read them itself.
//!
//! The files and their order are those of pip's manual, under "Configuration".

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow};
use etcetera::BaseStrategy;

use crate::course::requirements::SOURCE_OPTIONS;
use crate::stamp;
use crate::text::{is_among, without_passwords};

const OF_THE_CONNECTION: &str = "cert client-cert proxy";
const INDEXES_OF_UV: [&str; 2] = ["UV_DEFAULT_INDEX", "UV_INDEX_URL"];
const MORE_SOURCES_OF_UV: [&str; 6] = [
    "UV_INDEX",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_CONSTRAINT",
    "UV_EXCLUDE_NEWER",
    "UV_CONFIG_FILE",
];

/// The value of each of pip's options, by the option's long name.
pub struct PipConfig(BTreeMap<String, String>);

impl PipConfig {
    /// Reads the settings that the pip of `python` would use, from its files and the `PIP_*` variables.
    pub fn of(python: &Path) -> Result<Self> {
        let (mut general, mut of_install) = (BTreeMap::new(), BTreeMap::new());
        for file in files(python).into_iter().filter(|file| file.is_file()) {
            let mut ini = configparser::ini::Ini::new();
            ini.set_multiline(true);
            ini.set_inline_comment_symbols(Some(&[]));
            let text = encoding_rs::UTF_8.decode(&std::fs::read(&file)?).0.into_owned();
            let mut sections =
                ini.read(text).map_err(|cause| anyhow!("{}: {cause}", file.display()))?;
            for (section, all) in [("global", &mut general), ("install", &mut of_install)] {
                let pairs = sections.remove(section).into_iter().flatten();
                all.extend(pairs.filter_map(|(name, value)| Some((option_name(&name), value?))));
            }
        }
        let of_variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((option_name(name.to_str()?.strip_prefix("PIP_")?), value.into_string().ok()?))
        });
        let is_wanted = |(name, value): &(String, String)| {
            let names = [SOURCE_OPTIONS, OF_THE_CONNECTION, "constraint"];
            names.iter().any(|names| is_among(name, names)) && !value.trim().is_empty()
        };
        let mut all: BTreeMap<String, String> =
            general.into_iter().chain(of_install).chain(of_variables).filter(is_wanted).collect();
        all.retain(|_, value| !is_among(&value.to_lowercase(), "0 n no f false off"));
        // Make the paths absolute, since installers run in another folder. Drop missing paths, which
        // pip ignores but uv rejects.
        for name in ["find-links", "constraint"] {
            if let Some(places) = all.get_mut(name) {
                *places = Vec::from_iter(places.split_whitespace().filter_map(address)).join(" ");
            }
        }
        Ok(Self(all))
    }

    /// A cache key that changes with the sources of packages, but not with their passwords.
    pub fn key(&self, of_course: &[(String, String)]) -> String {
        let of_pip = self.0.iter().filter(|(name, _)| !is_among(name, OF_THE_CONNECTION));
        let of_uv = INDEXES_OF_UV.iter().chain(&MORE_SOURCES_OF_UV).map(|name| variable(name));
        let all = format!("{:?} {:?}", Vec::from_iter(of_pip), Vec::from_iter(of_uv));
        let mut key = blake3::Hasher::new();
        key.update(without_passwords(&all).as_bytes());
        let of_uv = ["UV_CONSTRAINT", "UV_CONFIG_FILE"].into_iter().filter_map(variable);
        let of_uv = Vec::from_iter(of_uv).join(" ");
        let files = self.words("constraint").chain(of_uv.split_whitespace()).filter_map(local_path);
        let of_user = etcetera::choose_base_strategy().map(|it| it.config_dir().join("uv/uv.toml"));
        for file in files.chain(of_user) {
            key.update(&std::fs::read(file).unwrap_or_default());
        }
        self.linked_files(of_course).iter().for_each(|file| stamp::file(&mut key, file));
        key.finalize().to_hex()[..8].into()
    }

    /// The files in the local `find-links` folders. Such a file may be rebuilt without a new version.
    pub fn linked_files(&self, of_course: &[(String, String)]) -> Vec<PathBuf> {
        let of_uv = variable("UV_FIND_LINKS").unwrap_or_default();
        let own = of_course.iter().filter(|it| it.0 == "find-links").map(|it| it.1.as_str());
        let folders =
            self.words("find-links").chain(own).chain(of_uv.split(',')).filter_map(local_path);
        let entries = folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
        files.sort();
        files
    }

    /// Every setting that may hold the address of an index, password included.
    pub fn addresses(&self) -> Vec<String> {
        let of_uv = INDEXES_OF_UV.iter().chain(&MORE_SOURCES_OF_UV).filter_map(|it| variable(it));
        self.0.values().cloned().chain(of_uv).collect()
    }

    pub fn get(&self, option: &str) -> Option<&str> {
        self.0.get(option).map(|value| value.trim())
    }

    pub fn words(&self, option: &str) -> impl Iterator<Item = &str> {
        self.get(option).unwrap_or("").split_whitespace()
    }

    /// Passes the settings as variables, since a new environment's pip does not read the `pip.conf` of
    /// the user's environment.
    pub fn give_to_pip(&self, pip: &mut Command) {
        if self.get("index-url").is_none() {
            pip.envs(index_of_uv().map(|index| ("PIP_INDEX_URL", index)));
        }
        for (name, value) in &self.0 {
            pip.env(format!("PIP_{}", name.to_uppercase().replace('-', "_")), value);
        }
    }

    /// Translates the settings into uv's flags and variables. `of_course` are the options in the
    /// course's requirements, which take priority over the user's settings, as they do in pip.
    ///
    /// Addresses may hold a password, so they go into variables: any user can read a command's arguments.
    pub fn give_to_uv(&self, uv: &mut Command, of_course: &[(String, String)]) {
        let own = |option: &'static str| {
            of_course.iter().filter(move |it| it.0 == option).map(|it| it.1.as_str())
        };
        let is_set = |option| self.get(option).is_some() || own(option).next().is_some();
        let mut add = |name: &str, option: &str, separator: &str| {
            let old = variable(name);
            let all = Vec::from_iter(old.as_deref().into_iter().chain(self.words(option)));
            uv.envs((!all.is_empty()).then(|| (name, all.join(separator))));
        };
        add("UV_FIND_LINKS", "find-links", ",");
        if own("index-url").next().is_some() {
            INDEXES_OF_UV.iter().for_each(|name| _ = uv.env_remove(name));
        } else {
            add("UV_EXTRA_INDEX_URL", "extra-index-url", " ");
            if let Some(index) = self.get("index-url")
                && index_of_uv().is_none()
            {
                uv.env("UV_DEFAULT_INDEX", index);
            }
        }
        // pip takes the best version of any index, and uv stops at the first that has the package.
        if is_set("extra-index-url") && variable("UV_INDEX_STRATEGY").is_none() {
            uv.arg("--index-strategy=unsafe-best-match");
        }
        uv.args(is_set("no-index").then_some("--no-index"));
        uv.args(is_set("pre").then_some("--prerelease=allow"));
        for host in self.words("trusted-host").chain(own("trusted-host")) {
            uv.arg(format!("--allow-insecure-host={host}"));
        }
        for option in ["no-binary", "only-binary"] {
            let packages = self.words(option).flat_map(|list| list.split(','));
            uv.args(packages.map(|package| format!("--{option}={package}")));
        }
        for (option, name) in
            [("cert", "SSL_CERT_FILE"), ("client-cert", "SSL_CLIENT_CERT"), ("proxy", "ALL_PROXY")]
        {
            if let Some(value) = self.get(option)
                && variable(name).is_none()
            {
                uv.env(name, value);
            }
        }
    }
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn index_of_uv() -> Option<String> {
    INDEXES_OF_UV.into_iter().find_map(variable)
}

fn option_name(spelled: &str) -> String {
    spelled.to_lowercase().replace('_', "-").trim_start_matches('-').into()
}

fn address(place: &str) -> Option<String> {
    if place.contains("://") {
        return Some(place.into());
    }
    let at_home = place.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let real = dunce::canonicalize(at_home.unwrap_or(place.into())).ok()?;
    Some(url::Url::from_file_path(real).ok()?.into())
}

fn local_path(place: &str) -> Option<PathBuf> {
    let address: url::Url = address(place)?.parse().ok()?;
    if address.scheme() == "file" { address.to_file_path().ok() } else { None }
}

/// The paths of pip's configuration files. A later file overrides an earlier one.
fn files(python: &Path) -> Vec<PathBuf> {
    let chosen = variable("PIP_CONFIG_FILE").map(PathBuf::from);
    if chosen.as_ref().is_some_and(|it| it.as_os_str() == "/dev/null" || it.as_os_str() == "nul") {
        return Vec::new();
    }
    let home = std::env::home_dir().unwrap_or_default();
    let folder = |name: &str| variable(name).map(|folder| Path::new(&folder).join("pip"));
    let (mut folders, of_user): (Vec<PathBuf>, [Option<PathBuf>; 2]) = if cfg!(windows) {
        (folder("ProgramData").into_iter().collect(), [Some(home.join("pip")), folder("APPDATA")])
    } else if cfg!(target_os = "macos") {
        let own = Some(home.join("Library/Application Support/pip")).filter(|it| it.is_dir());
        let own = own.or(Some(home.join(".config/pip")));
        (vec!["/Library/Application Support/pip".into()], [Some(home.join(".pip")), own])
    } else {
        let shared = variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg".into());
        let shared = std::env::split_paths(&shared).map(|folder| folder.join("pip"));
        let own = folder("XDG_CONFIG_HOME").or(Some(home.join(".config/pip")));
        (shared.chain(["/etc".into()]).collect(), [Some(home.join(".pip")), own])
    };
    if !chosen.as_ref().is_some_and(|file| file.exists()) {
        folders.extend(of_user.into_iter().flatten());
    }
    folders.extend(python.ancestors().nth(2).map(Into::into));
    let name = if cfg!(windows) { "pip.ini" } else { "pip.conf" };
    folders.iter().map(|folder| folder.join(name)).chain(chosen).collect()
}
