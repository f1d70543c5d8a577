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
    /// `services` and `sandbox` are declared first, so that their processes end before the folders are
    /// removed.
    pub(super) services: Option<Services>,
    pub(super) sandbox: Option<Sandbox>,
    _root: TempFolder,
    /// Where the folders are on this machine.
    pub(super) real: BenchFolders,
    /// The paths at which a page's code sees the same folders.
    pub(super) seen: BenchFolders,
    pub(super) large_files: LargeFiles,
    /// Code on this bench sees the same paths in every run, so its states can be stored for later runs.
    pub has_the_usual_paths: bool,
    /// Every file that the bench's lessons made is newer than this time.
    pub created: SystemTime,
    /// For each script that a page saved: the page's name, and the page's line for each line of the script.
    pub(super) scripts: HashMap<PathBuf, (String, Vec<usize>)>,
}

#[derive(Clone, PartialEq)]
pub struct BenchFolders {
    pub root: PathBuf,
    pub work: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
    /// For the harness's own files, which a lesson's `ls` must not show.
    pub harness: PathBuf,
}

impl BenchFolders {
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
        let real = BenchFolders::under(root.path());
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

    /// Makes this a bench for code that runs in a sandbox.
    pub fn confined(self) -> Self {
        self.confined_in("")
    }

    /// Like [`Self::confined`], but code sees the folders inside `subfolder`, which makes their paths longer.
    pub fn confined_in(mut self, subfolder: &str) -> Self {
        let root: PathBuf = Path::new(SANDBOX_ROOT).join(subfolder).components().collect();
        self.seen = BenchFolders { tmp: "/tmp".into(), ..BenchFolders::under(&root) };
        self.repeatable()
    }

    pub fn repeatable(mut self) -> Self {
        self.has_the_usual_paths = true;
        self
    }

    /// Makes the sandbox of a confined bench show the working folder at `path`, where that is possible.
    pub fn seen_at(mut self, path: &Path) -> Self {
        // The working folder must not cover these folders of the sandbox.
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

    /// The folders in which a page may keep tables, except a working folder that code sees at its real path.
    pub fn mounts(&self) -> Vec<Mount> {
        self.state_mounts().into_iter().filter(|mount| mount.seen != self.real.work).collect()
    }

    /// Translates a path that a page's code sees to the real path. `None` if it is outside the state's
    /// folders.
    pub(super) fn real_path(&self, seen: &Path) -> Option<PathBuf> {
        self.state_mounts().iter().find_map(|mount| mount.real_path(seen))
    }

    /// The Unix socket that leads to each port in the sandbox. `None` if the lesson shares the host's
    /// network.
    pub fn tunnels(&self, entry: &Entry) -> Option<BTreeMap<u16, PathBuf>> {
        let is_apart = self.is_confined() && !entry.settings.sandbox_allows.network;
        is_apart.then(|| self.services.as_ref().map(|it| it.tunnels.clone()).unwrap_or_default())
    }

    /// Fails if the user has asked to stop or a service has died, since a verdict would then be false.
    pub fn check_running(&self, lesson: &str) -> Result<()> {
        ensure!(!is_interrupted(), "the run was interrupted");
        self.services.as_ref().map_or(Ok(()), |services| services.check_alive(lesson))
    }

    /// Stops the services, and lets them flush their data. The next job starts them again.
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

    /// Kills the services, and drops the copies of large files and the scripts' line tables.
    pub fn tidy(&mut self) {
        self.services = None;
        self.large_files.clear();
        self.scripts.clear();
    }
}
