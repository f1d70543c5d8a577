//! Makes sure that no child process, temp file or temp folder outlives lessoncheck, however it ends.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::panics::locked;
use crate::{files, platform};

/// The exit code of a program that was interrupted.
pub const INTERRUPTED: u8 = 130;
/// How long an interrupted command gets to write its report. CI services wait about as long.
const TIME_TO_REPORT: Duration = Duration::from_secs(10);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static REPORTS_WHEN_INTERRUPTED: AtomicBool = AtomicBool::new(false);

struct Registry {
    groups: BTreeSet<u32>,
    paths: BTreeSet<PathBuf>,
    watchdog: Option<Child>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { groups: BTreeSet::new(), paths: BTreeSet::new(), watchdog: None });

/// Held by work that an interrupt has to wait for.
static BUSY: Mutex<()> = Mutex::new(());

fn registry() -> MutexGuard<'static, Registry> {
    locked(&REGISTRY)
}

impl Registry {
    fn tell(&mut self, verb: char, item: impl std::fmt::Display) {
        let item = item.to_string();
        // The watchdog reads one name per line. Given a name with a line break or invalid UTF-8, it
        // could remove the wrong path.
        let is_whole = !item.contains(['\n', char::REPLACEMENT_CHARACTER]);
        if is_whole
            && let Some(input) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut())
        {
            let _ = input.write_all(format!("{verb} {item}\n").as_bytes());
        }
    }

    fn kill_groups(&self) {
        for &group in &self.groups {
            platform::kill_group(group);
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
            for path in self.paths.clone() {
                self.tell('d', path.display());
            }
        }
    }

    fn watch(&mut self, path: &Path) -> RemovalGuard {
        self.start_watchdog();
        self.paths.insert(path.into());
        self.tell('d', path.display());
        RemovalGuard(path.into())
    }
}

/// On Ctrl-C or a request to stop, cleans up and exits.
pub fn on_interrupt() {
    // Setting the handler fails only if the program already has one. The watchdog still cleans up then.
    let _ = ctrlc::set_handler(|| {
        IS_INTERRUPTED.store(true, Ordering::SeqCst);
        let start = Instant::now();
        // Kill repeatedly, since a step may be starting just now. The command exits by itself once it
        // has written its report.
        while REPORTS_WHEN_INTERRUPTED.load(Ordering::SeqCst) && start.elapsed() < TIME_TO_REPORT {
            registry().kill_groups();
            std::thread::sleep(Duration::from_millis(50));
        }
        let _idle = locked(&BUSY);
        let registry = registry();
        registry.kill_groups();
        registry.paths.iter().for_each(|path| remove(path));
        std::process::exit(INTERRUPTED.into());
    });
}

/// From now on an interrupt only kills the children, and leaves the command time for a report.
pub fn report_when_interrupted() {
    REPORTS_WHEN_INTERRUPTED.store(true, Ordering::SeqCst);
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

/// Runs `work` to its end even if Ctrl-C comes meanwhile.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _busy = locked(&BUSY);
    work()
}

fn remove(path: &Path) {
    let _ = std::fs::remove_file(path).or_else(|_| files::remove_tree(path));
}

/// A temp file or folder that is removed when this is dropped, or when lessoncheck is killed.
pub struct RemovalGuard(PathBuf);

impl RemovalGuard {
    /// `path` need not exist yet.
    pub fn new(path: &Path) -> Self {
        registry().watch(path)
    }
}

impl Drop for RemovalGuard {
    fn drop(&mut self) {
        remove(&self.0);
        let mut registry = registry();
        registry.paths.remove(&self.0);
        // Another run may take the same name.
        registry.tell('x', self.0.display());
    }
}

/// A process group that is killed when this is dropped.
pub struct ProcessGroup(Option<u32>);

impl ProcessGroup {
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

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A folder that no other user can look into, and that is removed when this is dropped.
pub struct TempFolder {
    path: PathBuf,
    /// `None` if the folder is kept.
    _removal: Option<RemovalGuard>,
}

impl TempFolder {
    /// Creates a folder in `parent`. With `is_kept`, the folder stays on disk after the run.
    pub fn new(parent: &Path, prefix: &str, is_kept: bool) -> Result<Self> {
        Self::create(parent, tempfile::Builder::new().prefix(prefix), is_kept)
    }

    /// Creates a folder with exactly this name, and fails if it exists already.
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
        Ok(Self { _removal: (!is_kept).then(|| registry.watch(&path)), path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_temp_file_of_a_replacement_goes_when_only_the_watchdog_is_left_to_remove_it() {
        let folder = TempFolder::new(&std::env::temp_dir(), "test-", false).unwrap();
        let file = folder.path().join("course.toml");
        let _waiting = uninterrupted(|| files::Replacement::new(&file, b"new")).unwrap();
        let mut paths = registry().paths.clone();
        paths.retain(|path| path.parent() == Some(folder.path()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);

        // A kill runs no destructor, and closes the pipe to the watchdog, as `wait` does.
        let mut killed = Registry { groups: BTreeSet::new(), paths, watchdog: None };
        killed.start_watchdog();
        killed.watchdog.unwrap().wait().unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
