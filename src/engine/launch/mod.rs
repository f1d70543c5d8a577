//! The only place that starts a page's code, and so the only place that confines it.

mod forking;
pub mod hex;
mod keyboard;
mod process;
mod process_env;
mod sandbox;
mod secrets;
mod server;
mod services;

use std::io::Read;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

pub use keyboard::{KEYBOARD, Keyboard};
pub use process::{Captured, Process, describe_exit};
pub use process_env::{ProcessEnv, Variables, passed_variables};
pub use sandbox::{Sandbox, SandboxPlan, has_sandbox, require_sandbox};
pub use secrets::Secrets;
pub use server::Server;
pub use services::Services;

use super::Workbench;
use crate::platform;
use process::{ChildPipes, Started};

pub const DRIVER: &str = include_str!("driver.py");

/// The files among the harness's that a page's bash writes to.
pub const SHELL_STATE: &str = "state";
pub const SHELL_COMPLAINT: &str = "unresolved";
pub const SHELL_FAILURES: &str = "failures";

/// Starts the processes of one page.
pub struct Launcher<'a> {
    pub env: ProcessEnv,
    pub python: Option<&'a Path>,
    /// The fork server, if scripts may be forked.
    pub parent: Option<&'a Server>,
    pub sandbox: Option<&'a Server>,
}

impl Launcher<'_> {
    /// Starts or forks a Python that waits for the steps of one script, whose whole text is `code`.
    pub fn python(&self, code: &str, import_folder: &Path, bench: &Workbench) -> Result<Process> {
        let folders = [&self.env.folder, import_folder, &bench.seen.home];
        let folders: Option<Vec<_>> = folders.iter().map(|seen| bench.real_path(seen)).collect();
        if let Some(parent) = self.parent.filter(|parent| !parent.modules.is_empty())
            && !self.env.has_exports
            && folders.is_some_and(|folders| !forking::could_tell(code, &parent.modules, &folders))
            && let Ok(mut process) = parent.fork()
        {
            process.secrets.clone_from(&self.env.secrets);
            return Ok(process);
        }
        let python = self.python.context("no Python was set up for this lesson")?;
        let mut command = self.env.command(python);
        command.args(["-c", DRIVER]);
        self.spawn(command).with_context(|| format!("cannot start {}", python.display()))
    }

    /// Like [`Self::python`], for a process that will start a Jupyter kernel.
    pub fn python_for_a_kernel(&self, code: &str, bench: &Workbench) -> Result<Process> {
        let parent = self.parent.filter(|parent| !forking::looks_for_a_kernel(&parent.modules));
        Launcher { parent, env: self.env.clone(), ..*self }.python(code, &self.env.folder, bench)
    }

    /// Starts a bash that runs `program` with one argument.
    pub fn bash(&self, program: &str, argument: &str) -> Result<Process> {
        let mut command = bash_command(&self.env, program)?;
        command.arg(argument);
        self.spawn(command).context("cannot start bash")
    }

    fn spawn(&self, command: Command) -> std::io::Result<Process> {
        let mut process = Process::start(|pipes| self.start(command, pipes))?;
        process.secrets.clone_from(&self.env.secrets);
        Ok(process)
    }

    fn start(&self, command: Command, pipes: ChildPipes) -> std::io::Result<Started> {
        match self.sandbox {
            Some(sandbox) => sandbox.spawn(&command, pipes),
            None => Started::spawn(command, pipes),
        }
    }
}

/// Reads and empties a file that bash writes in the harness's folder. The file is not removed, since a
/// sandbox may have it mounted.
pub fn take_from_shell(bench: &Workbench, name: &str) -> Option<String> {
    let file = std::fs::File::options().read(true).write(true).open(bench.real.harness.join(name));
    let (file, mut bytes) = (file.ok()?, Vec::new());
    (&file).take(16 << 20).read_to_end(&mut bytes).ok()?;
    file.set_len(0).ok()?;
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// A command that has bash run `program`. Arguments that are added to it become `$1`, `$2` and so on.
fn bash_command(env: &ProcessEnv, program: &str) -> Result<Command> {
    let bash = platform::find_bash()
        .with_context(|| format!("this course needs bash; {}", platform::HOW_TO_GET_BASH))?;
    let mut command = env.command(&bash);
    command.args(["--noprofile", "--norc", "-c", program, "bash"]);
    Ok(command)
}
