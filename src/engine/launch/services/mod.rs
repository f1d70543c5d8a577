//! The programs under `[services]`, which run for as long as a working folder keeps its state.

mod program;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::{Launcher, Server};
use crate::course::Service;
use crate::engine::Job;
use crate::platform;
use crate::warehouse::remote::status_of;
use program::Program;

const RELAY: &str = include_str!("relay.py");
const LONGEST_STOP: Duration = Duration::from_secs(60);

pub struct Services {
    running: Vec<Running>,
    sandbox: Option<Server>,
    /// For each port of the sandbox's own loopback, a Unix socket that leads there.
    pub tunnels: BTreeMap<u16, PathBuf>,
    relays: Vec<Program>,
}

struct Running {
    name: String,
    service: Service,
    program: Program,
}

impl Services {
    /// Starts each, and waits until it is ready. `folder` is one that no page can reach.
    pub fn start(job: &Job, launcher: &Launcher, folder: &Path) -> Result<Self> {
        let mut services = Self {
            running: Vec::new(),
            sandbox: launcher.sandbox.cloned(),
            tunnels: BTreeMap::new(),
            relays: Vec::new(),
        };
        if launcher.sandbox.is_some() && !job.allowed.network {
            let ready = job.services.iter().filter_map(|(_, it)| it.ready.port_or_known_default());
            for port in ready.chain(job.table_ports.iter().copied()) {
                services
                    .open_tunnel(port, launcher, folder)
                    .context("cannot reach into the sandbox")?;
            }
        }
        for (name, service) in &job.services {
            if let Some(port) = service.all_ports().find(|&port| services.is_listening(port)) {
                bail!(
                    "the service `{name}` was not started: port {port} is taken. Stop what listens there, choose another port, or use --sandbox"
                );
            }
            let command = launcher.bash_command(&service.run, name)?;
            let program = Program::start(command, std::io::pipe()?.0, launcher)?;
            services.running.push(Running {
                name: name.clone(),
                service: service.clone(),
                program,
            });
            services.wait_for_the_last(job.timeout)?;
        }
        Ok(services)
    }

    fn open_tunnel(&mut self, port: u16, launcher: &Launcher, folder: &Path) -> Result<()> {
        let socket = folder.join(port.to_string());
        if self.tunnels.insert(port, socket.clone()).is_none() {
            let mut command = launcher.env.command(launcher.python.context("it has no Python")?);
            command.args(["-I", "-c", RELAY, &port.to_string()]);
            crate::files::remove_file(&socket)?;
            self.relays.push(Program::start(command, platform::listen_at(&socket)?, launcher)?);
        }
        Ok(())
    }

    fn wait_for_the_last(&self, timeout: Duration) -> Result<()> {
        let Some(Running { name, service, program }) = self.running.last() else { return Ok(()) };
        // A command that ends well may have left its server in the background.
        let has_ended = || program.exit().is_some_and(|(code, _)| *code != 0 || program.is_gone());
        let mut is_ready = false;
        wait_until(timeout, || {
            is_ready = self.is_ready(service);
            is_ready || (has_ended() && !self.has_children(program))
        });
        if is_ready {
            return Ok(());
        }
        let cause = match program.exit() {
            Some((_, words)) if has_ended() => words.clone(),
            _ => format!("{} did not answer within {} s", service.ready, timeout.as_secs_f64()),
        };
        wait_until(Duration::from_millis(200), || program.is_gone());
        bail!("the service `{name}` did not come up: {cause}. {}", program.end_of_log())
    }

    fn has_children(&self, program: &Program) -> bool {
        program.exit().is_some_and(|(code, _)| *code == 0) && self.signal(program, "SIGCONT")
    }

    /// Returns whether any of its processes is left.
    fn signal(&self, program: &Program, signal: &str) -> bool {
        match &self.sandbox {
            Some(sandbox) => sandbox.signal_group(program.leader, signal),
            None => platform::signal_group(program.leader, signal),
        }
    }

    fn is_ready(&self, service: &Service) -> bool {
        let tunnel = service.all_ports().next().and_then(|port| self.tunnels.get(&port));
        // One that asks who is calling is up too.
        let answers = || {
            matches!(
                status_of(&service.ready, tunnel.map(PathBuf::as_path)),
                Some(200..=399 | 401 | 403)
            )
        };
        service.all_ports().all(|port| self.is_listening(port))
            && (service.ready.scheme() == "tcp" || answers())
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

    /// No verdict is worth anything once a service has died.
    pub fn check_alive(&self, lesson: &str) -> Result<()> {
        for Running { name, service, program } in &self.running {
            if !service.all_ports().all(|port| self.is_listening(port)) {
                wait_until(Duration::from_secs(1), || program.is_gone());
            }
            let cause = program.exit().map_or("it no longer listens", |(_, words)| words);
            ensure!(
                service.all_ports().all(|port| self.is_listening(port)),
                "the service `{name}` stopped during `{lesson}`: {cause}. {}",
                program.end_of_log()
            );
        }
        Ok(())
    }

    /// Asks each to stop, the last first, so that it writes out what it holds.
    pub fn stop(self) -> Result<()> {
        for Running { name, service, program } in self.running.iter().rev() {
            self.signal(program, "SIGTERM");
            let has_stopped =
                || program.is_gone() && !service.all_ports().any(|port| self.is_listening(port));
            ensure!(
                wait_until(LONGEST_STOP, has_stopped),
                "the service `{name}` did not stop within {} s of SIGTERM, so its files cannot be copied. {}",
                LONGEST_STOP.as_secs(),
                program.end_of_log()
            );
        }
        Ok(())
    }
}

impl Drop for Services {
    /// Whatever comes next may want the ports and the files.
    fn drop(&mut self) {
        for running in &mut self.running {
            running.program.kill();
        }
        for Running { service, program, .. } in &self.running {
            let is_free =
                || program.is_gone() && !service.all_ports().any(|port| self.is_listening(port));
            wait_until(Duration::from_secs(2), is_free);
        }
    }
}

/// Returns whether it came to hold in time.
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
