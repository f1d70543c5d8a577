//! A Python that starts other processes: to fork scripts from, or as a sandbox's first process.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader};
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::process::{ChildPipes, Exit, Process, Started};
use super::{DRIVER, hex};
use crate::cleanup::ProcessGroup;
use crate::panics::locked;
use crate::platform::{self, Channel};

const SERVER: &str = include_str!("server.py");
const PRELOAD: &str = include_str!("preload.py");
const LONGEST_START: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Server {
    channel: Arc<Mutex<Channel>>,
    /// The top-level modules that the server has loaded. If there are none, no script is forked from it.
    pub modules: HashSet<String>,
    /// The modules under `preload` that could not be imported.
    pub missing: Vec<String>,
    /// The server runs in a sandbox, so its process ids mean nothing outside.
    is_confined: bool,
    _group: Arc<ProcessGroup>,
}

impl Server {
    /// Starts the server, and waits until it has loaded `preload`. The last word of the command
    /// `python` is the interpreter. Only a sandbox has a `memory_limit`, in MiB.
    pub fn start(
        mut python: Command,
        preload: &[String],
        memory_limit: Option<u64>,
    ) -> Result<Self> {
        let (channel, socket) = Channel::new().context("this system cannot fork")?;
        let (output, output_end) = io::pipe()?;
        python
            .args(["-c", SERVER, DRIVER, PRELOAD, &memory_limit.unwrap_or(0).to_string()])
            .args(preload)
            .stdin(socket)
            .stdout(output_end.try_clone()?)
            .stderr(output_end);
        let ((spawned, leader), (said, lines)) = (mpsc::channel(), mpsc::channel());
        // A sandbox dies with the thread that started it, so this thread lives as long as the server.
        std::thread::spawn(move || {
            let child = platform::spawn_group(&mut python);
            drop(python);
            let _ = spawned.send(child.as_ref().map(|child| child.id()).map_err(io::Error::kind));
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                let _ = said.send(line);
            }
            drop(said);
            child?.wait()
        });
        let group = ProcessGroup::new(leader.recv()?.map_err(io::Error::from)?);
        let mut complaint = String::from("it did not answer");
        while let Ok(line) = lines.recv_timeout(LONGEST_START) {
            let mut words = line.split(' ').map(str::to_string);
            if words.next().is_some_and(|first| first == "ready") {
                let (missing, modules): (Vec<_>, Vec<_>) =
                    words.partition(|it| it.starts_with('!'));
                return Ok(Self {
                    channel: Arc::new(channel.into()),
                    modules: modules.into_iter().collect(),
                    missing: missing.iter().map(|name| name[1..].into()).collect(),
                    is_confined: memory_limit.is_some(),
                    _group: group.into(),
                });
            }
            complaint = line;
        }
        bail!(complaint)
    }

    pub fn fork(&self) -> io::Result<Process> {
        let mut process = Process::start(|pipes| self.start_process(&["start"], pipes))?;
        process.is_forked = true;
        Ok(process)
    }

    /// Runs `command`, with only the variables that it names.
    pub fn spawn(&self, command: &Command, pipes: ChildPipes) -> io::Result<Started> {
        let folder = command.get_current_dir().unwrap_or("/".as_ref());
        let count = (command.get_args().len() + 1).to_string();
        let words = ["start".as_ref(), folder.as_os_str(), count.as_ref(), command.get_program()];
        let words =
            words.into_iter().chain(command.get_args()).map(|word| word.display().to_string());
        let variables = (command.get_envs())
            .filter_map(|(name, value)| Some(format!("{}={}", name.display(), value?.display())));
        self.start_process(&words.chain(variables).collect::<Vec<_>>(), pipes)
    }

    pub fn signal_group(&self, leader: u32, signal: &str) -> bool {
        send_signal(&self.channel, leader, signal)
    }

    /// Whether something accepts connections on the sandbox's loopback.
    pub fn is_listening(&self, port: u16) -> bool {
        locked(&self.channel).ask(&hex::encode(&["knock", &port.to_string()])).unwrap_or(false)
    }

    /// Marks the session of `leader` as a service, which [`Self::sweep`] and [`Self::while_stopped`]
    /// leave running.
    pub fn spare(&self, leader: u32) -> io::Result<()> {
        locked(&self.channel).ask(&hex::encode(&["spare", &leader.to_string()])).map(drop)
    }

    /// Ends every process that a page started, and waits until they are gone.
    pub fn sweep(&self) -> io::Result<()> {
        locked(&self.channel).ask(&hex::encode(&["sweep"])).map(drop)
    }

    /// Does `work` while no process of a page runs.
    pub fn while_stopped(&self, work: impl FnOnce()) -> io::Result<()> {
        locked(&self.channel).ask(&hex::encode(&["stop"]))?;
        work();
        locked(&self.channel).ask(&hex::encode(&["continue"])).map(drop)
    }

    fn start_process(&self, request: &[impl AsRef<str>], pipes: ChildPipes) -> io::Result<Started> {
        let (status, status_end) = io::pipe()?;
        let pipes = (&pipes.input, [&pipes.stdout, &pipes.stderr, &status_end]);
        locked(&self.channel).send(&hex::encode(request), Some(pipes))?;
        drop(status_end);
        let mut lines = BufReader::new(status).lines().map_while(Result::ok);
        let leader = lines.next().and_then(|id| id.parse::<u32>().ok());
        let leader = leader.ok_or(io::ErrorKind::UnexpectedEof)?;
        let wait = move || match lines.next() {
            Some(line) => line.parse().map_or(Exit::Limit(line), Exit::Code),
            None => Exit::Limit("the process that started it has ended".into()),
        };
        if !self.is_confined {
            return Ok(Started::here(leader, wait));
        }
        let signal = |name: &'static str| {
            let channel = self.channel.clone();
            Box::new(move || send_signal(&channel, leader, name))
        };
        Ok(Started {
            leader,
            wait: Box::new(wait),
            kill: signal("SIGKILL"),
            interrupt: signal("SIGINT"),
        })
    }
}

fn send_signal(channel: &Mutex<Channel>, leader: u32, signal: &str) -> bool {
    locked(channel).ask(&hex::encode(&["kill", &leader.to_string(), signal])).unwrap_or(false)
}
