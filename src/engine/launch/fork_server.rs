//! Starts scripts by forking a parent that has the heavy packages loaded.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::DRIVER;
use super::process::Process;
use crate::cleanup::Group;
use crate::engine::Workbench;
use crate::platform::{self, PipeSender};

const SERVER: &str = include_str!("fork_server.py");
const LONGEST_START: Duration = Duration::from_secs(120);

/// Code with one of these words may depend on what happens while packages load, or on what is loaded.
const WORDS_THAT_RULE_OUT_FORKING: [&str; 14] = [
    "environ",
    "putenv",
    "dotenv",
    "chdir",
    "sys.modules",
    "sys.path",
    "meta_path",
    "importlib",
    "multiprocessing",
    "ProcessPool",
    "os.fork",
    "warnings",
    "logging",
    "import gc",
];

pub struct ForkServer {
    sender: Mutex<PipeSender>,
    ready_line: Mutex<Receiver<String>>,
    /// The top-level modules that it holds; `None` if it did not start.
    modules: OnceLock<Option<HashSet<String>>>,
    _group: Group,
    _bench: Workbench,
}

impl ForkServer {
    /// Returns at once, while the server loads. `python` runs in `bench`, which the server keeps.
    pub fn start(mut python: Command, preload: &[String], bench: Workbench) -> Option<Self> {
        let (sender, socket) = PipeSender::new()?;
        python
            .args(["-c", SERVER, DRIVER])
            .args(preload)
            .stdin(socket)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = platform::isolate(&mut python).spawn().ok()?;
        let (group, (ready, ready_line)) = (Group::new(child.id()), mpsc::channel());
        std::thread::spawn(move || {
            let line =
                child.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
            let _ = ready.send(line.unwrap_or_default());
            child.wait()
        });
        Some(Self {
            sender: sender.into(),
            ready_line: ready_line.into(),
            modules: OnceLock::new(),
            _group: group,
            _bench: bench,
        })
    }

    /// Waits until it has loaded. `None` if it could not.
    pub fn modules(&self) -> Option<&HashSet<String>> {
        let wait = || {
            let line = self
                .ready_line
                .lock()
                .ok()?
                .recv_timeout(LONGEST_START)
                .ok()
                .filter(|line| !line.is_empty())?;
            Some(line.split(' ').map(str::to_string).collect())
        };
        self.modules.get_or_init(wait).as_ref()
    }

    /// Whether a script with this code, among the files of these folders, cannot tell that it was forked.
    pub fn suits(&self, code: &str, folders: &[&Path]) -> bool {
        let tells = |code: &str| WORDS_THAT_RULE_OUT_FORKING.iter().any(|word| code.contains(word));
        if tells(code) {
            return false;
        }
        let Some(modules) = self.modules() else { return false };
        // A package reads dotfiles as it loads, and a local module would have been loaded in its place.
        let interferes = |entry: walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let module = name.strip_suffix(".py");
            let is_imported = |module: &str| entry.depth() > 1 || code.contains(module);
            (entry.depth() == 1
                && (name.starts_with('.') || modules.contains(module.unwrap_or(&name))))
                || (module.is_some_and(is_imported)
                    && std::fs::read_to_string(entry.path()).is_ok_and(|helper| tells(&helper)))
        };
        !folders
            .iter()
            .flat_map(|folder| walkdir::WalkDir::new(folder).min_depth(1).max_depth(3))
            .flatten()
            .any(interferes)
    }

    pub fn fork(&self) -> io::Result<Process> {
        let mut process = Process::start(|pipes| {
            let (status, status_end) = io::pipe()?;
            let sender = self.sender.lock().map_err(|_| io::ErrorKind::BrokenPipe)?;
            sender.send(&pipes.input, [&pipes.stdout, &pipes.stderr, &status_end])?;
            drop((sender, status_end));
            let mut numbers =
                BufReader::new(status).lines().map_while(|line| line.ok()?.parse::<i32>().ok());
            let leader = numbers.next().ok_or(io::ErrorKind::UnexpectedEof)?;
            Ok((leader.unsigned_abs(), Box::new(move || numbers.next().unwrap_or(-1))))
        })?;
        process.is_forked = true;
        Ok(process)
    }
}
