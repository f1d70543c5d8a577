//! Makes sure that no child process or temp folder outlives lessoncheck, however it ends.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};

use crate::panics::locked;
use crate::{files, platform};

/// The exit code of a program that was interrupted.
const INTERRUPTED: i32 = 130;

struct Registry {
    groups: BTreeSet<u32>,
    folders: BTreeSet<PathBuf>,
    watchdog: Option<Child>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { groups: BTreeSet::new(), folders: BTreeSet::new(), watchdog: None });

fn registry() -> MutexGuard<'static, Registry> {
    locked(&REGISTRY)
}

impl Registry {
    fn tell(&mut self, verb: char, item: impl std::fmt::Display) {
        let item = item.to_string();
        // The watchdog reads lines, and must never take part of a name for a whole one.
        let is_whole = !item.contains(['\n', char::REPLACEMENT_CHARACTER]);
        if is_whole
            && let Some(input) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut())
        {
            let _ = input.write_all(format!("{verb} {item}\n").as_bytes());
        }
    }

    fn start_watchdog(&mut self) {
        if let (None, Some(mut command)) = (&self.watchdog, platform::watchdog()) {
            self.watchdog = command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok();
            for folder in self.folders.clone() {
                self.tell('d', folder.display());
            }
        }
    }
}

/// On Ctrl-C or a request to stop, cleans up and exits.
pub fn on_interrupt() {
    // It fails only if the program has a handler of its own; the watchdog still does the work.
    let _ = ctrlc::set_handler(|| {
        let registry = registry();
        for &group in &registry.groups {
            platform::kill_group(group);
        }
        for folder in &registry.folders {
            let _ = files::remove_tree(folder);
        }
        std::process::exit(INTERRUPTED);
    });
}

/// Runs `work` to its end even if Ctrl-C comes meanwhile.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = registry();
    work()
}

/// A process group that is killed when this is dropped.
pub struct Group(Option<u32>);

impl Group {
    pub fn new(leader: u32) -> Self {
        let mut registry = registry();
        registry.start_watchdog();
        registry.groups.insert(leader);
        registry.tell('+', leader);
        Self(Some(leader))
    }

    /// Returns whether any process was left to kill.
    pub fn kill(&mut self) -> bool {
        let Some(leader) = self.0.take() else { return false };
        let (was_alive, mut registry) = (platform::kill_group(leader), registry());
        registry.groups.remove(&leader);
        registry.tell('-', leader);
        was_alive
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A folder that no other user can look into, and that is removed when this is dropped.
pub struct TempFolder {
    path: PathBuf,
    is_kept: bool,
}

impl TempFolder {
    /// Creates a folder in `parent`. Only one that `is_kept` stays after the run.
    pub fn new(parent: &Path, prefix: &str, is_kept: bool) -> Result<Self> {
        Self::create(parent, tempfile::Builder::new().prefix(prefix), is_kept)
    }

    /// Creates a folder with just this name, and fails if there is one.
    pub fn named(parent: &Path, name: &str) -> Result<Self> {
        Self::create(parent, tempfile::Builder::new().prefix(name).rand_bytes(0), false)
    }

    fn create(parent: &Path, naming: &tempfile::Builder, is_kept: bool) -> Result<Self> {
        let mut registry = registry();
        let created = dunce::canonicalize(parent)
            .and_then(|parent| naming.tempdir_in(parent))
            .and_then(|folder| platform::make_private(folder.path()).map(|()| folder));
        let path = created
            .with_context(|| format!("cannot create a folder in {}", parent.display()))?
            .keep();
        if !is_kept {
            registry.start_watchdog();
            registry.folders.insert(path.clone());
            registry.tell('d', path.display());
        }
        Ok(Self { path, is_kept })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = files::remove_tree(&self.path);
            let mut registry = registry();
            registry.folders.remove(&self.path);
            // Another run may take the same name.
            registry.tell('x', self.path.display());
        }
    }
}
