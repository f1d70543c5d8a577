//! One environment that is changed from one set of versions to the next, for `why`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::pip_or_uv::{Installer, own_wheels};
use super::releases::{Indexes, Release};
use super::request::InstallRequest;
use super::{Compiling, Installation, Minor, clean_copy, installer};
use crate::cleanup::TempFolder;
use crate::course::requirements::{Requirement, RequirementRole, Requirements};
use crate::files;
use crate::progress::Progress;
use crate::record::{PYTHON, Versions};
use crate::text::regex;

/// Downloads are kept for later runs. When they take more than this, all are removed.
const MOST_BYTES: u64 = 4 << 30;

pub struct Trials {
    installer: Installer,
    indexes: Indexes,
    pub base: Minor,
    /// The course's requirements, without their version pins.
    requirements: Requirements,
    /// The requirements that no index supplies, as uv writes them. They are the same in each trial.
    fixed: Vec<String>,
    /// The index that uv took each package from. No other index is asked about that package.
    origins: HashMap<String, String>,
    releases: HashMap<String, Vec<Release>>,
    /// Each Python's environment, or `None` if there is no such Python.
    pythons: BTreeMap<Minor, Option<Installation>>,
    compiling: Option<Compiling>,
    folder: TempFolder,
}

/// The restrictions on one resolution.
#[derive(Default)]
pub struct Limits {
    /// Version constraints, such as `numpy<=1.26.4`.
    pub constraints: Vec<String>,
    /// The names of the requirements to leave out.
    pub omitted: Vec<String>,
    /// Packages to install only from wheels, since a build from source takes minutes and mostly fails.
    pub as_wheels: Vec<String>,
}

impl Trials {
    /// `chosen` is the Python that the user named, and `version` the one that the lessons ran on.
    pub fn new(chosen: Option<&Path>, version: Minor, requirements: &Requirements) -> Result<Self> {
        let shelf = files::cache_folder()?.join("environments/why");
        std::fs::create_dir_all(&shelf)?;
        // Beside the downloads, so that uv can link their files in place of copying them.
        let folder = TempFolder::new(&shelf, "trials-", false)?;
        let program = Installation::find(chosen)?;
        let mut installer = Installer::find(&program, &Progress::default())?;
        installer.downloads = Some(shelf.join("downloads"));
        let own = Installation::describe(&program)?;
        let mut pythons = BTreeMap::new();
        if chosen.is_some() {
            pythons.extend(Minor::all().map(|minor| (minor, None)));
        }
        let python = installer.create(own.executable.as_os_str(), &folder.path().join("own"))?;
        pythons.insert(Minor::of(&own.version), Some(Installation::describe(&python)?));
        let requirements = clean_copy::of(requirements, &folder.path().join("projects"))?;
        Ok(Self {
            indexes: Indexes::new(&installer.config, &requirements.options)?,
            requirements: requirements.unpinned(std::iter::empty()),
            installer,
            base: version,
            fixed: Vec::new(),
            origins: HashMap::new(),
            releases: HashMap::new(),
            pythons,
            compiling: None,
            folder,
        })
    }

    /// The other Pythons that need no download.
    pub fn other_pythons(&self) -> Vec<Minor> {
        let is_there = |minor: &Minor| match self.pythons.get(minor) {
            Some(known) => known.is_some(),
            None => minor.installed(&self.installer).is_some(),
        };
        Minor::all().filter(|minor| *minor != self.base).filter(is_there).collect()
    }

    /// The newest versions within `limits`.
    pub fn resolve(&mut self, minor: Minor, limits: &Limits) -> Result<Versions> {
        let python = self.python(minor)?;
        let mut requirements = self.requirements.unpinned(limits.constraints.iter().cloned());
        let is_omitted =
            |it: &Requirement| it.name().is_some_and(|it| limits.omitted.contains(&it));
        requirements.list.retain(|it| it.role == RequirementRole::Constraint || !is_omitted(it));
        requirements
            .options
            .extend(limits.as_wheels.iter().map(|it| ("only-binary".into(), it.clone())));
        let is_first = self.origins.is_empty();
        let request = InstallRequest { is_fresh: is_first, ..self.request(&requirements) };
        let flags = ["--emit-index-annotation", "--no-header", "--no-annotate"];
        let text = self.installer.compile(&python.executable, request, "resolved.txt", &flags)?;
        let (mut versions, mut last) = (Versions::from([(PYTHON.into(), python.version)]), None);
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Some(index) = line.strip_prefix("# from ") {
                self.origins.extend(last.take().map(|name| (name, index.into())));
            } else if let Some(pin) = regex!(r"^([-\w.]+)==(\S+)").captures(line) {
                last = Some(pin[1].to_string());
                versions.insert(pin[1].into(), pin[2].into());
            } else if is_first && !line.starts_with('#') && !self.fixed.iter().any(|it| it == line)
            {
                self.fixed.push(line.into());
            }
        }
        Ok(versions)
    }

    /// The releases of `package`. Empty unless an earlier resolution included the package.
    pub fn releases(&mut self, package: &str) -> Result<&[Release]> {
        if !self.releases.contains_key(package) {
            let index = self.origins.get(package);
            let listed = index.map(|index| self.indexes.releases(index, package)).transpose()?;
            self.releases.insert(package.into(), listed.unwrap_or_default());
        }
        Ok(&self.releases[package])
    }

    /// Fails if the index has stopped answering, so that a failed install is not blamed on a release.
    pub fn check_the_index(&self) -> Result<()> {
        let asked = self.origins.iter().min();
        asked.map_or(Ok(()), |(package, index)| self.indexes.releases(index, package).map(drop))
    }

    /// Installs exactly these versions, even if they conflict, and returns the environment's Python.
    pub fn install(&mut self, versions: &Versions) -> Result<PathBuf> {
        self.compiling = None;
        let python = self.python(Minor::of(&versions[PYTHON]))?.executable;
        let pins =
            versions.iter().filter(|it| it.0 != PYTHON).map(|(name, it)| format!("{name}=={it}"));
        let wheels = own_wheels(&python)?.into_iter().filter(|it| !versions.contains_key(&it.0));
        let wheels = wheels.map(|(_, wheel)| wheel.to_string_lossy().into());
        let mut all = self.requirements.others(&[], std::iter::empty());
        all.list
            .extend(pins.chain(wheels).chain(self.fixed.clone()).map(|it| Requirement::new(&it)));
        let sync = |flag: Option<&str>| {
            let uv = self.installer.uv_pip("sync", &python, self.request(&all))?;
            let mut uv = uv.context("this needs uv")?;
            uv.arg("--allow-empty-requirements").args(flag);
            installer::run(uv, &Progress::default())
        };
        let synced = sync(Some("--offline")).or_else(|_| sync(None));
        self.trim_downloads()?;
        self.compiling = Compiling::start_again(&python);
        synced.map(|()| python)
    }

    fn trim_downloads(&self) -> Result<()> {
        let files = self.installer.downloads.iter().flat_map(walkdir::WalkDir::new).flatten();
        let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        if bytes > MOST_BYTES
            && let Some(mut uv) = self.installer.uv()
        {
            uv.args(["cache", "clean"]);
            installer::run(uv, &Progress::default())?;
        }
        Ok(())
    }

    fn python(&mut self, minor: Minor) -> Result<Installation> {
        let create = || {
            let name = minor.to_string();
            let python = self.installer.create(name.as_ref(), &self.folder.path().join(&name));
            Installation::describe(&python.ok()?).ok()
        };
        let python = self.pythons.entry(minor).or_insert_with(create);
        python.clone().with_context(|| format!("there is no Python {minor}"))
    }

    fn request<'a>(&'a self, requirements: &'a Requirements) -> InstallRequest<'a> {
        InstallRequest { requirements, as_of: None, is_fresh: false, folder: self.folder.path() }
    }
}
