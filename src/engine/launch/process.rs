//! A child process that runs steps one at a time, within limits.
//!
//! It reads requests on its standard input. After each one it writes a marker and a reply line
//! to stdout, and the marker and an empty line to stderr, so each step's output is told apart.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use super::Secrets;
use crate::cleanup::ProcessGroup;
use crate::platform;
use crate::record::TIMED_OUT;

/// The most that one step may print, on both streams together.
const MOST_OUTPUT: usize = 16 << 20;
const KEPT_PAST_A_LIMIT: usize = 128 << 10;
/// How long to wait for the pipes to close once the group is dead. Only a process that left the
/// group can keep them open.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// How long an interrupted step has to end before its process is killed.
const TIME_TO_OBEY: Duration = Duration::from_secs(5);

enum ProcessEvent {
    Data(usize, Vec<u8>),
    Closed,
    Exit(Exit),
}

pub enum Exit {
    Code(i32),
    /// The sandbox killed the process, for this reason.
    Limit(String),
}

pub struct Process {
    pub is_forked: bool,
    input: PipeWriter,
    events: Receiver<ProcessEvent>,
    pub secrets: Secrets,
    kill_group: Option<Box<dyn FnOnce() -> bool + Send + Sync>>,
    interrupt_group: Box<dyn Fn() -> bool + Send + Sync>,
    marker: String,
    /// What has been read from stdout and stderr, and not yet given to a step.
    unread: [Vec<u8>; 2],
    /// The marker's offset in each buffer of `unread`, once it has arrived.
    markers: [Option<usize>; 2],
    open_streams: usize,
}

/// What a process did for one request.
#[derive(Default)]
pub struct Captured {
    /// The raw output, including notes. Secrets are masked later, when the notes are taken out.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub reply: Option<String>,
    /// The exit code, if the process ended by itself.
    pub exit: Option<i32>,
    /// The limit at which the process was interrupted or killed, in words.
    pub limit: Option<String>,
    /// The end of the process's stderr after it was interrupted, such as a traceback.
    pub last_words: Vec<u8>,
    is_killed: bool,
    /// Some child processes were still running when the process ended.
    pub left_children: bool,
}

/// The child's ends of its three standard pipes.
pub struct ChildPipes {
    pub input: PipeReader,
    pub stdout: PipeWriter,
    pub stderr: PipeWriter,
}

/// A process that leads its own group.
pub struct Started {
    pub leader: u32,
    /// Blocks until the leader ends.
    pub wait: Box<dyn FnOnce() -> Exit + Send>,
    /// Kills the group. Returns whether any process was left to kill.
    pub kill: Box<dyn FnOnce() -> bool + Send + Sync>,
    /// Does to the group what Ctrl-C would. On Windows, it kills the group.
    pub interrupt: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Started {
    /// Wraps a process that runs outside any sandbox, and so can be signalled directly.
    pub fn here(leader: u32, wait: impl FnOnce() -> Exit + Send + 'static) -> Self {
        let mut group = ProcessGroup::new(leader);
        let interrupt = Box::new(move || platform::signal_group(leader, "SIGINT"));
        Self { leader, wait: Box::new(wait), kill: Box::new(move || group.kill()), interrupt }
    }

    pub fn spawn(mut command: Command, pipes: ChildPipes) -> io::Result<Self> {
        command.stdin(pipes.input).stdout(pipes.stdout).stderr(pipes.stderr);
        let mut child = platform::spawn_group(&mut command)?;
        Ok(Self::here(child.id(), move || Exit::Code(child.wait().map_or(-1, platform::exit_code))))
    }
}

impl Process {
    pub fn start(launch: impl FnOnce(ChildPipes) -> io::Result<Started>) -> io::Result<Self> {
        let ((child_input, input), (stdout, child_stdout), (stderr, child_stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let Started { wait, kill, interrupt, .. } =
            launch(ChildPipes { input: child_input, stdout: child_stdout, stderr: child_stderr })?;
        let (sender, events) = mpsc::sync_channel(16);
        for (stream, pipe) in [stdout, stderr].into_iter().enumerate() {
            let sender = sender.clone();
            std::thread::Builder::new().spawn(move || forward(stream, pipe, &sender))?;
        }
        std::thread::Builder::new().spawn(move || sender.send(ProcessEvent::Exit(wait())))?;
        let marker = format!("lessoncheck-{}", uuid::Uuid::new_v4().simple());
        Ok(Self {
            is_forked: false,
            secrets: Secrets::default(),
            input,
            events,
            kill_group: Some(kill),
            interrupt_group: interrupt,
            marker,
            unread: Default::default(),
            markers: [None; 2],
            open_streams: 2,
        })
    }

    pub fn marker(&self) -> &str {
        &self.marker
    }

    /// The token that starts each note in the process's output.
    pub fn note_token(&self) -> String {
        self.marker.to_uppercase()
    }

    /// Decodes a line of hex fields from the process, and masks the secrets in them.
    pub fn fields(&self, line: &str) -> Vec<String> {
        super::hex::decode(line).iter().map(|field| self.secrets.hidden(field)).collect()
    }

    /// Sends a request, and waits for its reply or, with `until_exit`, for the process to end.
    ///
    /// At a limit the process is interrupted, so that it can take further requests.
    pub fn exchange(&mut self, request: Vec<u8>, until_exit: bool, timeout: Duration) -> Captured {
        // Write from a thread, so that a stuck child cannot delay the timeout. A failed write is
        // ignored, since a dead child is reported by its exit.
        if let Ok(mut input) = self.input.try_clone() {
            let _ = std::thread::Builder::new().spawn(move || input.write_all(&request));
        }
        let mut captured = Captured::default();
        let Err(limit) = self.wait(&mut captured, until_exit, timeout) else {
            [(captured.stdout, captured.reply), (captured.stderr, _)] =
                [0, 1].map(|stream| self.take(stream));
            self.secrets.hide(&mut captured.stderr);
            return captured;
        };
        captured.limit = Some(limit);
        [captured.stdout, captured.stderr] = [0, 1].map(|stream| self.start_of_output(stream));
        let has_obeyed = !captured.is_process_gone()
            && (self.interrupt_group)()
            && self.wait(&mut captured, until_exit, TIME_TO_OBEY).is_ok();
        if !has_obeyed {
            captured.is_killed = true;
            self.kill();
            let _ = self.wait(&mut captured, true, LAST_WORDS);
        }
        captured.last_words = self.take(1).0;
        (self.unread, self.markers) = Default::default();
        captured
    }

    /// Reads until the request is done. The error is the limit that was reached first.
    fn wait(
        &mut self,
        captured: &mut Captured,
        until_exit: bool,
        timeout: Duration,
    ) -> Result<(), String> {
        let mut deadline = Instant::now() + timeout;
        loop {
            let is_gone = captured.is_process_gone();
            let has_reply = (0..2).all(|stream| {
                self.markers[stream]
                    .is_some_and(|start| self.unread[stream][start..].contains(&b'\n'))
            });
            if (is_gone && self.open_streams == 0) || (has_reply && !until_exit && !is_gone) {
                return Ok(());
            }
            let left = deadline.checked_duration_since(Instant::now());
            match left.and_then(|left| self.events.recv_timeout(left).ok()) {
                Some(ProcessEvent::Data(stream, bytes)) => {
                    self.add(stream, bytes, captured.limit.is_some())?
                }
                Some(ProcessEvent::Closed) => self.open_streams -= 1,
                Some(ProcessEvent::Exit(Exit::Limit(limit))) if !is_gone => {
                    captured.is_killed = true;
                    return Err(limit);
                }
                Some(ProcessEvent::Exit(Exit::Code(code))) if !is_gone => {
                    (captured.exit, captured.left_children) = (Some(code), self.kill());
                    deadline = Instant::now() + LAST_WORDS;
                }
                Some(ProcessEvent::Exit(_)) => {}
                None if is_gone => return Ok(()),
                None => return Err(format!("{TIMED_OUT} after {} s", timeout.as_secs_f64())),
            }
        }
    }

    /// Buffers `bytes` from a stream, and looks for the marker. Past a limit, only the end of the
    /// output is kept.
    fn add(&mut self, stream: usize, bytes: Vec<u8>, is_past_a_limit: bool) -> Result<(), String> {
        if is_past_a_limit && self.markers[stream].is_none() {
            let dropped = self.printed(stream).saturating_sub(KEPT_PAST_A_LIMIT);
            self.unread[stream].drain(..dropped);
        }
        let from = self.printed(stream);
        self.unread[stream].extend(bytes);
        let found = || memchr::memmem::find(&self.unread[stream][from..], self.marker.as_bytes());
        self.markers[stream] = self.markers[stream].or_else(|| Some(from + found()?));
        // The reply has a limit of its own, so exactly 16 MiB of output is allowed.
        let has_printed_too_much =
            !is_past_a_limit && self.printed(0) + self.printed(1) > MOST_OUTPUT;
        if has_printed_too_much || self.unread[stream].len() > 3 * MOST_OUTPUT {
            return Err("it printed more than the limit of 16 MiB".into());
        }
        Ok(())
    }

    /// How many of a stream's unread bytes are surely output, and no part of a marker.
    fn printed(&self, stream: usize) -> usize {
        self.markers[stream].unwrap_or(self.unread[stream].len().saturating_sub(self.marker.len()))
    }

    /// The start of a stream, which is all that is kept of a step that reached a limit. Split into
    /// lines, the whole output would take many times its size in memory.
    fn start_of_output(&self, stream: usize) -> Vec<u8> {
        let end = self.markers[stream].unwrap_or(self.unread[stream].len());
        let mut bytes = self.unread[stream][..end].to_vec();
        self.secrets.hide(&mut bytes);
        bytes.truncate(KEPT_PAST_A_LIMIT);
        bytes.shrink_to_fit();
        bytes
    }

    fn kill(&mut self) -> bool {
        self.kill_group.take().is_some_and(|kill| kill())
    }

    /// Empties a stream's buffer. Returns the output, and separately the reply that follows the marker.
    fn take(&mut self, stream: usize) -> (Vec<u8>, Option<String>) {
        let (mut bytes, marker) =
            (std::mem::take(&mut self.unread[stream]), self.markers[stream].take());
        let Some((start, length)) =
            marker.and_then(|start| Some((start, memchr::memchr(b'\n', &bytes[start..])?)))
        else {
            return (bytes, None);
        };
        let line: Vec<u8> = bytes.drain(start..=start + length).skip(self.marker.len()).collect();
        (bytes, Some(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_string()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn forward(stream: usize, mut pipe: PipeReader, events: &SyncSender<ProcessEvent>) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(length @ 1..)
                if events.send(ProcessEvent::Data(stream, buffer[..length].to_vec())).is_ok() => {}
            _ => return drop(events.send(ProcessEvent::Closed)),
        }
    }
}

impl Captured {
    pub fn is_process_gone(&self) -> bool {
        self.exit.is_some() || self.is_killed
    }
}

/// How a process ended, in words.
pub fn describe_exit(code: i32) -> String {
    match code {
        ..0 => format!("it was killed by signal {}", -code),
        _ => format!("it exited with status {code}"),
    }
}
