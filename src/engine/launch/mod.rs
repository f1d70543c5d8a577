//! The only place that starts a page's code.

mod fork_server;
mod process;
mod process_env;

use std::path::Path;

use anyhow::{Context, Result};

pub use fork_server::ForkServer;
pub use process::{Captured, Process, describe_exit};
pub use process_env::{ProcessEnv, passed_variables};

use super::Workbench;

const DRIVER: &str = include_str!("driver.py");

/// Starts the processes of one page.
pub struct Launcher<'a> {
    pub env: ProcessEnv,
    pub python: Option<&'a Path>,
    pub fork_server: Option<&'a ForkServer>,
}

impl Launcher<'_> {
    /// A Python that waits for the steps of one script, whose whole text is `code`.
    pub fn python(&self, code: &str, import_folder: &Path, bench: &Workbench) -> Result<Process> {
        if let Some(server) = self.fork_server
            && !self.env.has_exports
            && server.suits(code, &[&self.env.folder, import_folder, &bench.home()])
            && let Ok(process) = server.fork()
        {
            return Ok(process);
        }
        let python = self.python.context("no Python was set up for this lesson")?;
        let mut command = self.env.command(python);
        command.args(["-c", DRIVER]);
        Process::spawn(command).with_context(|| format!("cannot start {}", python.display()))
    }

    /// A bash that runs `program` with one argument.
    pub fn bash(&self, program: &str, argument: &str) -> Result<Process> {
        let bash = which::which("bash")
            .context("the page has shell steps, and bash is not on PATH; install bash")?;
        let mut command = self.env.command(&bash);
        command.args(["--noprofile", "--norc", "-c", program, "bash", argument]);
        Process::spawn(command).context("cannot start bash")
    }
}
