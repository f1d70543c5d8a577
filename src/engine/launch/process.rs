//! A child process that runs steps one at a time, within limits.
//!
//! It reads requests on its standard input. After each one it writes a marker and a reply line
//! to stdout, and the marker and an empty line to stderr, so each step's output is told apart.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::Secrets;
use crate::cleanup::Group;
use crate::platform;

/// The most that one step may print, on both streams together.
const MOST_OUTPUT: usize = 16 << 20;
const KEPT_PAST_A_LIMIT: usize = 128 << 10;
/// How long to wait for the pipes to close once the group is dead. Only a process that left the
/// group can keep them open.
const LAST_WORDS: Duration = Duration::from_secs(1);

enum Event {
    Data(usize, Vec<u8>),
    Closed,
    Exit(Exit),
}

pub enum Exit {
    Code(i32),
    /// A sandbox killed it, for this reason.
    Limit(String),
}

pub struct Process {
    pub is_forked: bool,
    input: PipeWriter,
    events: Receiver<Event>,
    pub secrets: Secrets,
    kill_group: Option<Box<dyn FnOnce() -> bool + Send + Sync>>,
    marker: String,
    /// What has been read from stdout and stderr, and not yet given to a step.
    unread: [Vec<u8>; 2],
    open_streams: usize,
}

/// What a process did for one request.
#[derive(Default)]
pub struct Captured {
    /// With its notes. The secrets in it are starred out when those are taken out.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub reply: Option<String>,
    /// Set when the process ended by itself.
    pub exit: Option<i32>,
    /// The limit at which it was killed.
    pub limit: Option<String>,
    /// Some of its children were still running when it ended.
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
    /// Blocks until it ends.
    pub wait: Box<dyn FnOnce() -> Exit + Send>,
    /// Kills the group. Returns whether any process was left to kill.
    pub kill: Box<dyn FnOnce() -> bool + Send + Sync>,
}

impl Started {
    /// One that is in no sandbox.
    pub fn here(leader: u32, wait: impl FnOnce() -> Exit + Send + 'static) -> Self {
        let mut group = Group::new(leader);
        Self { leader, wait: Box::new(wait), kill: Box::new(move || group.kill()) }
    }

    pub fn spawn(mut command: Command, pipes: ChildPipes) -> io::Result<Self> {
        let mut child = platform::isolate(&mut command)
            .stdin(pipes.input)
            .stdout(pipes.stdout)
            .stderr(pipes.stderr)
            .spawn()?;
        Ok(Self::here(child.id(), move || Exit::Code(child.wait().map_or(-1, platform::exit_code))))
    }
}

impl Process {
    pub fn start(launch: impl FnOnce(ChildPipes) -> io::Result<Started>) -> io::Result<Self> {
        let ((child_input, input), (stdout, child_stdout), (stderr, child_stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let Started { wait, kill, .. } =
            launch(ChildPipes { input: child_input, stdout: child_stdout, stderr: child_stderr })?;
        let (sender, events) = mpsc::sync_channel(16);
        for (stream, pipe) in [stdout, stderr].into_iter().enumerate() {
            let sender = sender.clone();
            std::thread::Builder::new().spawn(move || forward(stream, pipe, &sender))?;
        }
        std::thread::Builder::new().spawn(move || sender.send(Event::Exit(wait())))?;
        let marker = format!("lessoncheck-{}", uuid::Uuid::new_v4().simple());
        Ok(Self {
            is_forked: false,
            secrets: Secrets::default(),
            input,
            events,
            kill_group: Some(kill),
            marker,
            unread: Default::default(),
            open_streams: 2,
        })
    }

    pub fn marker(&self) -> &str {
        &self.marker
    }

    /// What starts a note among the output.
    pub fn note_token(&self) -> String {
        self.marker.to_uppercase()
    }

    /// The texts in a line of hex fields that it wrote, with the secrets starred out.
    pub fn fields(&self, line: &str) -> Vec<String> {
        super::hex::decode(line).iter().map(|field| self.secrets.hidden(field)).collect()
    }

    /// Sends a request, and waits for its reply or, with `until_exit`, for the process to end.
    pub fn exchange(&mut self, request: Vec<u8>, until_exit: bool, timeout: Duration) -> Captured {
        // A child that is stuck must not block the clock; one that is gone shows as an exit.
        if let Ok(mut input) = self.input.try_clone() {
            let _ = std::thread::Builder::new().spawn(move || input.write_all(&request));
        }
        let mut captured = Captured::default();
        let mut deadline = Instant::now() + timeout;
        let mut markers: [Option<usize>; 2] = [None; 2];
        loop {
            let is_over = captured.exit.is_some() || captured.limit.is_some();
            let has_reply = (0..2).all(|stream| {
                markers[stream].is_some_and(|start| self.unread[stream][start..].contains(&b'\n'))
            });
            if (is_over && self.open_streams == 0) || (has_reply && !until_exit && !is_over) {
                break;
            }
            let left = deadline.checked_duration_since(Instant::now());
            let limit = match left
                .map_or(Err(RecvTimeoutError::Timeout), |left| self.events.recv_timeout(left))
            {
                Ok(Event::Data(..)) if captured.limit.is_some() => continue,
                Ok(Event::Data(stream, bytes)) => {
                    let from = self.unread[stream].len().saturating_sub(self.marker.len());
                    self.unread[stream].extend(bytes);
                    markers[stream] = markers[stream].or_else(|| self.find_marker(stream, from));
                    // The reply has a limit of its own, so exactly 16 MiB of output is allowed.
                    let printed: usize = (0..2)
                        .map(|stream| {
                            markers[stream].unwrap_or(
                                self.unread[stream].len().saturating_sub(self.marker.len()),
                            )
                        })
                        .sum();
                    if printed <= MOST_OUTPUT && self.unread[stream].len() <= 3 * MOST_OUTPUT {
                        continue;
                    }
                    "it printed more than the limit of 16 MiB".to_string()
                }
                Ok(Event::Closed) => {
                    self.open_streams -= 1;
                    continue;
                }
                Ok(Event::Exit(Exit::Limit(limit))) if !is_over => limit,
                Ok(Event::Exit(Exit::Code(code))) if !is_over => {
                    (captured.exit, captured.left_children) = (Some(code), self.kill());
                    deadline = Instant::now() + LAST_WORDS;
                    continue;
                }
                Ok(Event::Exit(_)) => continue,
                Err(_) if is_over => break,
                Err(_) => format!("it timed out after {} s", timeout.as_secs_f64()),
            };
            self.kill();
            (captured.limit, deadline) = (Some(limit), Instant::now() + LAST_WORDS);
        }
        if captured.limit.is_some() {
            // None of it is compared, and its lines would take many times its size.
            for bytes in &mut self.unread {
                self.secrets.hide(bytes);
                bytes.truncate(KEPT_PAST_A_LIMIT);
            }
            markers = [None; 2];
        }
        let [(stdout, reply), (mut stderr, _)] =
            [0, 1].map(|stream| self.take(stream, markers[stream]));
        self.secrets.hide(&mut stderr);
        Captured { stdout, stderr, reply, ..captured }
    }

    fn kill(&mut self) -> bool {
        self.kill_group.take().is_some_and(|kill| kill())
    }

    fn find_marker(&self, stream: usize, from: usize) -> Option<usize> {
        Some(from + memchr::memmem::find(&self.unread[stream][from..], self.marker.as_bytes())?)
    }

    /// Everything read from a stream, and apart from it the line that starts at the marker.
    fn take(&mut self, stream: usize, marker: Option<usize>) -> (Vec<u8>, Option<String>) {
        let mut bytes = std::mem::take(&mut self.unread[stream]);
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

fn forward(stream: usize, mut pipe: PipeReader, events: &SyncSender<Event>) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(length @ 1..)
                if events.send(Event::Data(stream, buffer[..length].to_vec())).is_ok() => {}
            _ => return drop(events.send(Event::Closed)),
        }
    }
}

impl Captured {
    pub fn is_process_gone(&self) -> bool {
        self.exit.is_some() || self.limit.is_some()
    }
}

/// How a process ended, in words.
pub fn describe_exit(code: i32) -> String {
    match code {
        ..0 => format!("it was killed by signal {}", -code),
        _ => format!("it exited with status {code}"),
    }
}
