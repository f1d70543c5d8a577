//! Windows.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, PipeReader, PipeWriter};
use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use reqwest::blocking::ClientBuilder;
use win32job::{ExtendedLimitInfo, Job};

use crate::panics::locked;

/// A folder cannot be removed while a process has it open, and a killed one takes a moment to let go.
pub const TIME_TO_RELEASE_FILES: Duration = Duration::from_secs(3);
/// Windows updates them late, and also when a virus scanner has opened the file.
pub const ACCESS_TIMES_SHOW_READS: bool = false;
pub const VENV_PYTHON: &str = "Scripts/python.exe";
pub const PYTHON_NAMES: [&str; 2] = ["python", "python3"];
pub const LOCALE: [(&str, &str); 2] = [("LANG", "C.UTF-8"), ("LC_ALL", "C.UTF-8")];
pub const SYSTEM_VARIABLES: [&str; 6] =
    ["PATH", "JAVA_HOME", "PATHEXT", "SYSTEMROOT", "WINDIR", "COMSPEC"];

pub const HOW_TO_GET_BASH: &str =
    "install Git for Windows, which has bash: `winget install --id Git.Git`";

/// A bash for Windows itself. The `bash.exe` that Windows brings starts Linux under WSL, which has
/// other paths and another Python.
pub fn find_bash() -> Option<PathBuf> {
    let starts_wsl = |bash: &PathBuf| {
        let folder = bash.parent().and_then(Path::file_name).unwrap_or_default();
        ["System32", "Sysnative", "WindowsApps"].iter().any(|it| folder.eq_ignore_ascii_case(it))
    };
    // Git's installer puts only `Git\cmd` on PATH, and its bash is in `Git\bin`.
    let beside_git = |git: PathBuf| Some(git.parent()?.parent()?.join(r"bin\bash.exe"));
    let on_path = |name| which::which_all(name).into_iter().flatten();
    let of_git = on_path("git").filter_map(beside_git).filter(|bash| bash.is_file());
    on_path("bash").filter(|bash| !starts_wsl(bash)).chain(of_git).next()
}

/// Windows has one kind of link for files and another for folders, and follows only the right kind.
pub fn symlink(target: &Path, link: &Path, leads_to_a_folder: bool) -> io::Result<()> {
    // A link's target cannot have forward slashes, as other paths can.
    let target: PathBuf = target.components().collect();
    if leads_to_a_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}

pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.file_type().is_symlink_dir() {
        std::fs::remove_dir(path)
    } else {
        std::fs::remove_file(path)
    }
}

pub fn make_writable(path: &Path) {
    if let Ok(mut permissions) = path.metadata().map(|found| found.permissions()) {
        #[allow(clippy::permissions_set_readonly_false)]
        permissions.set_readonly(false);
        let _ = std::fs::set_permissions(path, permissions);
    }
}

/// A user's temp and cache folders are private already, and so is what is made in them.
pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn mode(file: &Metadata) -> u32 {
    file.permissions().readonly().into()
}

pub fn owner(_: &Metadata) -> (u32, u32) {
    (0, 0)
}

pub fn copy_owner(_: &Metadata, _: &File) {}

/// Stable Rust cannot count them here.
pub fn hard_links(_: &Metadata) -> u64 {
    1
}

pub fn shared_inode(_: &Metadata) -> Option<(u64, u64)> {
    None
}

pub fn copy_pipe(_: &Metadata, _: &Path) -> io::Result<()> {
    Ok(())
}

pub fn file_version(_: &Metadata) -> Option<String> {
    None
}

/// Windows flushes only files, and only those opened for writing.
pub fn flush(path: &Path) -> io::Result<()> {
    if path.is_dir() { Ok(()) } else { File::options().write(true).open(path)?.sync_all() }
}

/// The job object that stands in for each process group, by the id of the group's leader.
static JOBS: Mutex<BTreeMap<u32, Group>> = Mutex::new(BTreeMap::new());

struct Group {
    /// Closing it kills all of its processes, so they also end when lessoncheck is killed.
    job: Option<Job>,
    /// While this is open, Windows gives the leader's id to no other process.
    _leader: OwnedHandle,
}

/// Starts `command` in a new job object, which all its descendants belong to as well.
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    const CREATE_SUSPENDED: u32 = 0x4;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    // If the child ran before it is in the job, a process that it starts could escape.
    let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
    let enter = || -> io::Result<()> {
        job.assign_process(child.as_raw_handle() as isize)?;
        process_wrap::std::resume_process(child.as_handle())?;
        let group = Group { job: Some(job), _leader: child.as_handle().try_clone_to_owned()? };
        locked(&JOBS).insert(child.id(), group);
        Ok(())
    };
    enter().inspect_err(|_| drop(child.kill()))?;
    Ok(child)
}

/// Kills every process of the group. Returns whether there was one besides its leader.
pub fn kill_group(leader: u32) -> bool {
    let job = locked(&JOBS).remove(&leader).and_then(|group| group.job);
    job.is_some_and(|job| members(&job).iter().any(|&id| id != leader as usize))
}

/// Returns whether the group has a process. Windows cannot ask a console program in the background
/// to stop, so `SIGTERM` and `SIGINT` kill the group. `SIGCONT` leaves it alone.
pub fn signal_group(leader: u32, name: &str) -> bool {
    let mut jobs = locked(&JOBS);
    let Some(Group { job, .. }) = jobs.get_mut(&leader) else { return false };
    let has_a_process = job.as_ref().is_some_and(|job| !members(job).is_empty());
    if name != "SIGCONT" {
        *job = None;
    }
    has_a_process
}

fn members(job: &Job) -> Vec<usize> {
    job.query_process_id_list().unwrap_or_default()
}

pub fn listen_at(_: &Path) -> io::Result<PipeReader> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Only a sandbox has sockets to go through, and Windows has no sandbox.
pub fn through(client: ClientBuilder, _: Option<&Path>) -> ClientBuilder {
    client
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(-1)
}

/// Job objects end the children of a killed lessoncheck. Its temp folders stay.
pub fn watchdog() -> Option<Command> {
    None
}

/// Windows cannot fork, so there is never one of these.
pub enum Channel {}

impl Channel {
    pub fn new() -> Option<(Self, Stdio)> {
        None
    }

    pub fn send(&mut self, _: &[u8], _: Option<(&PipeReader, [&PipeWriter; 3])>) -> io::Result<()> {
        match *self {}
    }

    pub fn ask(&mut self, _: &[u8]) -> io::Result<bool> {
        match *self {}
    }
}

/// What `whoami` and `hostname` print here.
pub fn user_and_host() -> Vec<String> {
    ["USERNAME", "COMPUTERNAME"].into_iter().filter_map(|name| std::env::var(name).ok()).collect()
}
