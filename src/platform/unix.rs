//! Linux and macOS.

use std::fs::{File, Metadata};
use std::io::{self, IoSlice, PipeReader, PipeWriter, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use reqwest::blocking::ClientBuilder;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use rustix::process::{Pid, Signal};

/// Open files do not keep a folder from being removed.
pub const TIME_TO_RELEASE_FILES: Duration = Duration::ZERO;
pub const ACCESS_TIMES_SHOW_READS: bool = true;
/// The interpreter inside a virtual environment.
pub const VENV_PYTHON: &str = "bin/python";
pub const PYTHON_NAMES: [&str; 2] = ["python3", "python"];
/// UTF-8, with text sorted by its bytes. Only recent macOS has `C.UTF-8`, and `en_US.UTF-8` sorts as a dictionary does.
pub const LOCALE: [(&str, &str); 2] = if cfg!(target_os = "macos") {
    [("LANG", "C"), ("LC_CTYPE", "en_US.UTF-8")]
} else {
    [("LANG", "C.UTF-8"), ("LC_ALL", "C.UTF-8")]
};
/// Variables that no program runs without.
pub const SYSTEM_VARIABLES: [&str; 2] = ["PATH", "JAVA_HOME"];

pub const HOW_TO_GET_BASH: &str = "install bash, and put it on PATH";

pub fn find_bash() -> Option<PathBuf> {
    which::which("bash").ok()
}

pub fn symlink(target: &Path, link: &Path, _leads_to_a_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

pub fn make_writable(path: &Path) {
    let _ = std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755));
}

/// Leaves a folder to its owner alone.
pub fn make_private(folder: &Path) -> io::Result<()> {
    std::fs::set_permissions(folder, std::fs::Permissions::from_mode(0o700))
}

pub fn mode(file: &Metadata) -> u32 {
    file.mode()
}

/// The user and the group that own a file.
pub fn owner(file: &Metadata) -> (u32, u32) {
    (file.uid(), file.gid())
}

/// Only root may give a file away, so the group is tried by itself.
pub fn copy_owner(from: &Metadata, to: &File) {
    let _ = std::os::unix::fs::fchown(to, None, Some(from.gid()));
    let _ = std::os::unix::fs::fchown(to, Some(from.uid()), None);
}

pub fn hard_links(file: &Metadata) -> u64 {
    file.nlink()
}

/// What all the names of a file have in common, if it has several.
pub fn shared_inode(file: &Metadata) -> Option<(u64, u64)> {
    (file.is_file() && file.nlink() > 1).then(|| (file.dev(), file.ino()))
}

/// Makes a named pipe if `file` is one. A socket or a device means nothing in a copy.
pub fn copy_pipe(file: &Metadata, to: &Path) -> io::Result<()> {
    if std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type()) {
        // macOS has no `mkfifoat`, and so rustix has no call for both systems.
        Command::new("mkfifo").arg("--").arg(to).status()?;
        std::fs::set_permissions(to, file.permissions())?;
    }
    Ok(())
}

/// A name that is another for each file, and after each change to one.
pub fn file_version(file: &Metadata) -> Option<String> {
    Some(format!("{}-{}-{}-{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// Waits until a file, or a folder's list of files, is on the disk.
pub fn flush(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Starts `command` as the leader of a new process group, with no terminal.
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    in_new_session(command).spawn()
}

fn in_new_session(command: &mut Command) -> &mut Command {
    use process_wrap::std::{CommandWrap, CommandWrapper, ProcessSession};
    // This only notes that the child is to call `setsid`, and so cannot fail.
    let _ = ProcessSession.pre_spawn(command, &CommandWrap::with_new("", |_| ()));
    command
}

/// Kills every process of the group. Returns whether there was one.
pub fn kill_group(leader: u32) -> bool {
    send(leader, Signal::KILL)
}

/// Sends `SIGTERM`, `SIGINT` or `SIGCONT` to a group. Returns whether it has a process.
pub fn signal_group(leader: u32, name: &str) -> bool {
    let signal = match name {
        "SIGTERM" => Signal::TERM,
        "SIGINT" => Signal::INT,
        _ => Signal::CONT,
    };
    send(leader, signal)
}

fn send(leader: u32, signal: Signal) -> bool {
    let leader = i32::try_from(leader).ok().filter(|&id| id > 1).and_then(Pid::from_raw);
    leader.is_some_and(|leader| rustix::process::kill_process_group(leader, signal).is_ok())
}

/// A Unix socket that listens at `path`, in the shape of a child's standard input.
pub fn listen_at(path: &Path) -> io::Result<PipeReader> {
    Ok(OwnedFd::from(UnixListener::bind(path)?).into())
}

/// Sends all of a client's requests to a Unix socket.
pub fn through(client: ClientBuilder, socket: Option<&Path>) -> ClientBuilder {
    match socket {
        Some(socket) => client.unix_socket(socket),
        None => client,
    }
}

/// The exit code; for a process that was killed, its signal, negated.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| -signal)).unwrap_or(-1)
}

/// A process that cleans up when its input ends, which happens even if lessoncheck is killed.
///
/// It reads `+ GROUP`, `- GROUP`, `d FOLDER` and, for one that is gone already, `x FOLDER`.
pub fn watchdog() -> Option<Command> {
    const SCRIPT: &str = r#"groups=' '
while read -r verb item; do
  case $verb in
    +) groups="$groups$item " ;;
    -) groups="${groups%% $item *} ${groups#* $item }" ;;
    d) set -- "$@" "$item" ;;
    x) for folder; do shift; [ "$folder" = "$item" ] || set -- "$@" "$folder"; done ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
for folder; do [ ! -e "$folder" ] || rm -rf -- "$folder" || { sleep 1; rm -rf -- "$folder"; }; done"#;
    let mut command = Command::new("/bin/sh");
    in_new_session(&mut command)
        .args(["-c", SCRIPT])
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .current_dir("/");
    Some(command)
}

/// Takes requests, and the pipes that go with them, to a server that starts processes.
pub struct Channel(UnixStream);

impl Channel {
    /// The channel, and the server's standard input. `None` where forking is not safe: on macOS,
    /// system libraries crash in a child that was forked and not replaced.
    pub fn new() -> Option<(Self, Stdio)> {
        if !cfg!(target_os = "linux") {
            return None;
        }
        let (ours, theirs) = UnixStream::pair().ok()?;
        Some((Self(ours), OwnedFd::from(theirs).into()))
    }

    /// Sends the request's length with the pipes, and then the request.
    pub fn send(
        &mut self,
        request: &[u8],
        pipes: Option<(&PipeReader, [&PipeWriter; 3])>,
    ) -> io::Result<()> {
        let pipes = pipes.map(|(input, outputs)| {
            [input.as_fd(), outputs[0].as_fd(), outputs[1].as_fd(), outputs[2].as_fd()]
        });
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if let Some(pipes) = &pipes {
            control.push(SendAncillaryMessage::ScmRights(pipes));
        }
        let length = (request.len() as u64).to_le_bytes();
        rustix::net::sendmsg(&self.0, &[IoSlice::new(&length)], &mut control, SendFlags::empty())?;
        self.0.write_all(request)
    }

    /// Sends a request that the server answers with yes or no.
    pub fn ask(&mut self, request: &[u8]) -> io::Result<bool> {
        self.send(request, None)?;
        self.0.set_read_timeout(Some(Duration::from_secs(60)))?;
        let mut answer = [0];
        self.0.read_exact(&mut answer)?;
        Ok(answer == *b"y")
    }
}

/// What `whoami` and `hostname` print here.
pub fn user_and_host() -> Vec<String> {
    let ask = |program: &str, arguments: &[&str]| {
        let output = std::process::Command::new(program).args(arguments).output().ok()?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_string())
    };
    [ask("id", &["-un"]), ask("uname", &["-n"])].into_iter().flatten().collect()
}
