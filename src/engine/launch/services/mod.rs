//! The programs under `[services]`, which run for as long as a working folder keeps its state.

mod kinds;
mod program;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::{Launcher, Server, bash_command};
use crate::course::{Service, ServiceKind};
use crate::engine::{Halted, Job, Workbench};
use crate::platform;
use crate::warehouse::remote::status_of;
use program::Program;

const RELAY: &str = include_str!("relay.py");
const LONGEST_STOP: Duration = Duration::from_secs(60);

pub struct Services {
    running: Vec<RunningService>,
    sandbox: Option<Server>,
    /// For each port of the sandbox's own loopback, a Unix socket that leads there.
    pub tunnels: BTreeMap<u16, PathBuf>,
    relays: Vec<Program>,
}

struct RunningService {
    name: String,
    service: Service,
    program: Program,
}

impl Services {
    /// Starts the job's services in order, and waits until each is ready.
    pub fn start(job: &Job, launcher: &Launcher, bench: &Workbench) -> Result<Self> {
        let mut services = Self {
            running: Vec::new(),
            sandbox: launcher.sandbox.cloned(),
            tunnels: BTreeMap::new(),
            relays: Vec::new(),
        };
        if launcher.sandbox.is_some() && !job.allowed.network {
            let ready = job.services.iter().map(|(_, service)| service.port());
            for port in ready.chain(job.table_ports.iter().copied()) {
                services
                    .open_tunnel(port, launcher, &bench.real.root)
                    .context("cannot reach into the sandbox")?;
            }
        }
        for (name, service) in &job.services {
            if let Some(port) = service.all_ports().find(|&port| services.is_listening(port)) {
                let cause = format!("the service `{name}` was not started: port {port} is taken");
                let advice = "Stop what listens there, choose another port, or use --sandbox";
                bail!(Halted::by(cause, advice.into()));
            }
            let command = match &service.run {
                Some(run) => {
                    let mut env = launcher.env.clone();
                    env.export_all(&service.env);
                    let mut command = bash_command(&env, run)?;
                    command.arg(name);
                    command
                }
                None => kinds::command(name, service, job, bench)?,
            };
            let program = Program::start(command, std::io::pipe()?.0, launcher)?;
            services.running.push(RunningService {
                name: name.clone(),
                service: service.clone(),
                program,
            });
            services.wait_until_last_is_ready(job.timeout)?;
        }
        Ok(services)
    }

    /// Starts a relay from a Unix socket in `folder` to `port` in the sandbox. Pages must not be able
    /// to reach `folder`.
    fn open_tunnel(&mut self, port: u16, launcher: &Launcher, folder: &Path) -> Result<()> {
        // PostgreSQL's client takes only a folder, and looks there for a socket of this name.
        let socket = folder.join(format!(".s.PGSQL.{port}"));
        if self.tunnels.insert(port, socket.clone()).is_none() {
            let mut command = launcher.env.command(launcher.python.context("it has no Python")?);
            command.args(["-I", "-c", RELAY, &port.to_string()]);
            crate::files::remove_file(&socket)?;
            self.relays.push(Program::start(command, platform::listen_at(&socket)?, launcher)?);
        }
        Ok(())
    }

    fn wait_until_last_is_ready(&self, timeout: Duration) -> Result<()> {
        let Some(RunningService { name, service, program }) = self.running.last() else {
            return Ok(());
        };
        // A command that exits with status 0 may have left its server running in the background.
        let has_ended = || program.exit().is_some_and(|(code, _)| *code != 0 || program.is_gone());
        let mut is_ready = false;
        wait_until(timeout, || {
            is_ready = self.is_ready(service, program);
            is_ready || (has_ended() && !self.has_children(program))
        });
        if is_ready {
            return Ok(());
        }
        let cause = match program.exit() {
            Some((_, words)) if has_ended() => words.clone(),
            _ => format!("{} did not answer within {} s", service.ready(), timeout.as_secs_f64()),
        };
        wait_until(Duration::from_millis(200), || program.is_gone());
        bail!(Halted::by(
            format!("the service `{name}` did not come up: {cause}"),
            program.end_of_log()
        ))
    }

    fn has_children(&self, program: &Program) -> bool {
        program.exit().is_some_and(|(code, _)| *code == 0) && self.signal(program, "SIGCONT")
    }

    /// Signals the program's process group. Returns whether any process was left in the group.
    fn signal(&self, program: &Program, signal: &str) -> bool {
        match &self.sandbox {
            Some(sandbox) => sandbox.signal_group(program.leader, signal),
            None => platform::signal_group(program.leader, signal),
        }
    }

    fn is_ready(&self, service: &Service, program: &Program) -> bool {
        let tunnel = self.tunnels.get(&service.port()).map(PathBuf::as_path);
        let answers = || match service.ready().parse::<url::Url>() {
            // PostgreSQL accepts connections a moment before it can serve them.
            _ if service.kind == Some(ServiceKind::Postgres) => {
                program.has_said("ready to accept connections")
            }
            // A server that demands authentication is up too.
            Ok(url) if url.scheme() == "http" => {
                matches!(status_of(&url, tunnel), Some(200..=399 | 401 | 403))
            }
            _ => true,
        };
        service.all_ports().all(|port| self.is_listening(port)) && answers()
    }

    fn is_listening(&self, port: u16) -> bool {
        let accepts = |address: &SocketAddr| {
            TcpStream::connect_timeout(address, Duration::from_secs(1)).is_ok()
        };
        match &self.sandbox {
            Some(sandbox) => sandbox.is_listening(port),
            None => [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
                .iter()
                .any(accepts),
        }
    }

    /// Halts the run if a service has died, since later verdicts could not be trusted.
    pub fn check_alive(&self, lesson: &str) -> Result<()> {
        for RunningService { name, service, program } in &self.running {
            if !service.all_ports().all(|port| self.is_listening(port)) {
                wait_until(Duration::from_secs(1), || program.is_gone());
                let cause = program.exit().map_or("it no longer listens", |(_, words)| words);
                ensure!(
                    service.all_ports().all(|port| self.is_listening(port)),
                    Halted::by(
                        format!("the service `{name}` stopped during `{lesson}`: {cause}"),
                        program.end_of_log()
                    )
                );
            }
        }
        Ok(())
    }

    /// Asks the services to stop, in reverse order, so that they flush their data to disk.
    pub fn stop(self) -> Result<()> {
        for RunningService { name, service, program } in self.running.iter().rev() {
            // On SIGTERM, PostgreSQL would wait for its clients to leave.
            let is_postgres = service.kind == Some(ServiceKind::Postgres);
            let signal = if is_postgres { "SIGINT" } else { "SIGTERM" };
            self.signal(program, signal);
            let has_stopped =
                || program.is_gone() && !service.all_ports().any(|port| self.is_listening(port));
            ensure!(
                wait_until(LONGEST_STOP, has_stopped),
                "the service `{name}` did not stop within {} s of {signal}, so its files cannot be copied. {}",
                LONGEST_STOP.as_secs(),
                program.end_of_log()
            );
        }
        Ok(())
    }
}

impl Drop for Services {
    /// Kills the services and waits for them, since the next lesson may need their ports and files.
    fn drop(&mut self) {
        // Let PostgreSQL shut down first. If killed, it leaves shared memory and worker processes behind.
        for RunningService { service, program, .. } in &self.running {
            if service.kind == Some(ServiceKind::Postgres) && self.signal(program, "SIGINT") {
                wait_until(Duration::from_secs(2), || program.is_gone());
            }
        }
        for running in &mut self.running {
            running.program.kill();
        }
        for RunningService { service, program, .. } in &self.running {
            let is_free =
                || program.is_gone() && !service.all_ports().any(|port| self.is_listening(port));
            wait_until(Duration::from_secs(2), is_free);
        }
    }
}

/// Polls `holds` until it is true. Returns `false` if `timeout` passes first.
fn wait_until(timeout: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    true
}
