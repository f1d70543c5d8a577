//! A temp working folder whose states can be saved and brought back.
//!
//! Iceberg stores absolute paths, so a state is only ever restored to the very same place.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::Data;
use super::large_files::LargeFiles;
use super::launch::{Sandbox, Services};
use crate::cleanup::{TempFolder, is_interrupted};
use crate::course::Entry;
use crate::files::{Mount, empty_folder};
use crate::record::SANDBOX_ROOT;

pub struct Workbench {
    /// These two come first, so that their processes end before the folders go.
    pub(super) services: Option<Services>,
    pub(super) sandbox: Option<Sandbox>,
    _root: TempFolder,
    /// Where the folders are on this machine.
    pub(super) real: Places,
    /// Where a page's code finds them.
    pub(super) seen: Places,
    pub(super) large_files: LargeFiles,
    /// Its code sees the paths that it would in any other run.
    pub has_the_usual_paths: bool,
    /// Whatever its lessons made is newer than this.
    pub created: SystemTime,
    /// For each script that a page saved: the page, and the page's line for each of its own.
    pub(super) scripts: HashMap<PathBuf, (String, Vec<usize>)>,
}

#[derive(Clone, PartialEq)]
pub struct Places {
    pub root: PathBuf,
    pub work: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
    /// For the harness's own files, which a lesson's `ls` must not show.
    pub harness: PathBuf,
}

impl Places {
    fn under(root: &Path) -> Self {
        let [work, home, tmp, harness] =
            ["work", "home", "tmp", "harness"].map(|name| root.join(name));
        Self { root: root.into(), work, home, tmp, harness }
    }

    /// The folders that make up a lesson's state.
    pub fn state(&self) -> [&Path; 3] {
        [&self.work, &self.home, &self.tmp]
    }
}

impl Workbench {
    /// `prefix` starts the temp folder's name.
    pub fn new(prefix: &str, is_kept: bool) -> Result<Self> {
        Self::within(TempFolder::new(&std::env::temp_dir(), prefix, is_kept)?)
    }

    pub fn within(root: TempFolder) -> Result<Self> {
        let real = Places::under(root.path());
        std::fs::create_dir(&real.harness).context("cannot create the working folder")?;
        let mut bench = Self {
            services: None,
            sandbox: None,
            has_the_usual_paths: false,
            created: SystemTime::now(),
            large_files: LargeFiles::new(root.path().join("large")),
            _root: root,
            seen: real.clone(),
            real,
            scripts: HashMap::new(),
        };
        bench.clear()?;
        Ok(bench)
    }

    /// The same bench, for code that runs in a sandbox.
    pub fn confined(self) -> Self {
        self.confined_in("")
    }

    /// The same, with the folders inside `subfolder`, so that their paths are longer.
    pub fn confined_in(mut self, subfolder: &str) -> Self {
        let root: PathBuf = Path::new(SANDBOX_ROOT).join(subfolder).components().collect();
        self.seen = Places { tmp: "/tmp".into(), ..Places::under(&root) };
        self.repeatable()
    }

    pub fn repeatable(mut self) -> Self {
        self.has_the_usual_paths = true;
        self
    }

    /// The same confined bench, whose code finds the working folder at `path`.
    pub fn seen_at(mut self, path: &Path) -> Self {
        // The sandbox has its own of these.
        if !["/tmp", "/usr", "/dev", "/proc"].iter().any(|own| Path::new(own).starts_with(path))
            && !path.starts_with(SANDBOX_ROOT)
        {
            self.seen.work = path.into();
        }
        self
    }

    /// The working folder, as a page's code would print it.
    pub fn seen_work(&self) -> &Path {
        &self.seen.work
    }

    pub fn is_confined(&self) -> bool {
        self.seen != self.real
    }

    /// A folder that code can write to and that is no part of a lesson's state, as the code sees it.
    pub(super) fn seen_scratch(&self) -> &Path {
        if self.is_confined() { Path::new("/dev/shm") } else { &self.seen.harness }
    }

    pub fn work(&self) -> PathBuf {
        self.real.work.clone()
    }

    /// The folder that holds the working folder, as a page's code would print it.
    pub fn seen_root(&self) -> &Path {
        &self.seen.root
    }

    pub fn state_mounts(&self) -> Vec<Mount> {
        let pairs = self.seen.state().into_iter().zip(self.real.state());
        pairs.map(|(seen, real)| Mount { seen: seen.into(), real: real.into() }).collect()
    }

    /// Where else than in the working folder, or under which other path, a page may keep tables.
    pub fn mounts(&self) -> Vec<Mount> {
        self.state_mounts().into_iter().filter(|mount| mount.seen != self.real.work).collect()
    }

    /// Where a path that a page's code names is on this machine, if it is part of the state.
    pub(super) fn real_path(&self, seen: &Path) -> Option<PathBuf> {
        self.state_mounts().iter().find_map(|mount| mount.real_path(seen))
    }

    /// The ways into its sandbox, if that has a loopback of its own.
    pub fn tunnels(&self, entry: &Entry) -> Option<BTreeMap<u16, PathBuf>> {
        let is_apart = self.is_confined() && !entry.settings.sandbox_allows.network;
        is_apart.then(|| self.services.as_ref().map(|it| it.tunnels.clone()).unwrap_or_default())
    }

    /// Fails if the user has asked to stop or a service has died, since a verdict would then be false.
    pub fn check_running(&self, lesson: &str) -> Result<()> {
        ensure!(!is_interrupted(), "the run was interrupted");
        self.services.as_ref().map_or(Ok(()), |services| services.check_alive(lesson))
    }

    /// Lets them write out what they hold. The next step starts them again.
    pub fn stop_services(&mut self) -> Result<()> {
        self.services.take().map_or(Ok(()), Services::stop)
    }

    pub fn clear(&mut self) -> Result<()> {
        self.services = None;
        let kept = self.sandbox.as_ref().map_or(&[][..], Sandbox::mount_points);
        for folder in self.real.state() {
            empty_folder(folder, kept).context("cannot create the working folder")?;
        }
        Ok(())
    }

    pub fn copy_data(&self, entry: &Entry) -> Result<()> {
        Data::of(entry).copy_to(self)
    }

    /// Drops all that is not in the working folder.
    pub fn tidy(&mut self) {
        self.services = None;
        self.large_files.clear();
        self.scripts.clear();
    }
}
