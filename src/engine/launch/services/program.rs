//! A process that runs beside the lessons, and the end of what it has printed.

use std::io::{self, PipeReader, Read};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;

use crate::engine::launch::process::{ChildPipes, Exit, Started};
use crate::engine::launch::{Launcher, Secrets, describe_exit};
use crate::panics::locked;

/// Far more of the log is kept than is shown, so that a secret that starts before the shown part is
/// still recognised.
const KEPT_BYTES: usize = 256 << 10;
const SHOWN_BYTES: usize = 8 << 10;
const SHOWN_LINES: usize = 20;

pub struct Program {
    pub leader: u32,
    kill_group: Option<Box<dyn FnOnce() -> bool + Send + Sync>>,
    /// The exit code of the group's leader and its description, once the leader has ended.
    exit: Arc<OnceLock<(i32, String)>>,
    log: Arc<Mutex<Vec<u8>>>,
    /// The thread that reads the log. It ends once every process has closed the pipe.
    reader: JoinHandle<()>,
    secrets: Secrets,
}

impl Program {
    pub fn start(command: Command, input: PipeReader, launcher: &Launcher) -> io::Result<Self> {
        let (mut output, stdout) = io::pipe()?;
        let pipes = ChildPipes { input, stderr: stdout.try_clone()?, stdout };
        let Started { leader, wait, kill, .. } = launcher.start(command, pipes)?;
        if let Some(sandbox) = launcher.sandbox {
            sandbox.spare(leader)?;
        }
        let (exit, log) = (Arc::new(OnceLock::new()), Arc::new(Mutex::new(Vec::new())));
        let (ended, printed) = (exit.clone(), log.clone());
        std::thread::spawn(move || {
            ended.set(match wait() {
                Exit::Code(code) => (code, describe_exit(code)),
                Exit::Limit(limit) => (-1, limit),
            })
        });
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let mut log = locked(&printed);
                log.extend(&buffer[..length]);
                let surplus = log.len().saturating_sub(KEPT_BYTES);
                log.drain(..surplus);
            }
        });
        Ok(Self {
            leader,
            kill_group: Some(kill),
            exit,
            log,
            reader,
            secrets: launcher.env.secrets.clone(),
        })
    }

    pub fn exit(&self) -> Option<&(i32, String)> {
        self.exit.get()
    }

    /// Whether the program and, as far as can be told, all its children have ended.
    pub fn is_gone(&self) -> bool {
        self.exit().is_some() && self.reader.is_finished()
    }

    pub fn has_said(&self, words: &str) -> bool {
        memchr::memmem::find(&locked(&self.log), words.as_bytes()).is_some()
    }

    pub fn end_of_log(&self) -> String {
        let mut bytes = locked(&self.log).clone();
        self.secrets.hide(&mut bytes);
        let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(SHOWN_BYTES)..]);
        let lines: Vec<&str> = text.lines().collect();
        match &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
            [] => "It printed nothing.".into(),
            last => format!("Its log ends:\n  {}", last.join("\n  ")),
        }
    }

    pub fn kill(&mut self) {
        if let Some(kill) = self.kill_group.take() {
            kill();
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.kill();
    }
}
