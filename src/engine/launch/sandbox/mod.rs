//! One bubblewrap sandbox, in which all the pages of a bench run.

mod view;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use super::{
    KEYBOARD, ProcessEnv, SHELL_COMPLAINT, SHELL_FAILURES, SHELL_STATE, Server, Variables,
};
use crate::course::Allowed;
use crate::engine::Workbench;
use crate::files::{empty_folder, remove_any};
use view::View;

const HOW_TO_GET: &str = "It needs Linux and bubblewrap: `sudo apt-get install bubblewrap`, or your system's like. \
    Ubuntu 24.04 and later also need `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, \
    and a Docker container needs `--privileged`";

/// All that decides what a sandbox is like, besides its bench.
#[derive(Clone, PartialEq)]
pub struct SandboxPlan {
    pub python: PathBuf,
    /// What that Python needs to read.
    pub python_files: Vec<PathBuf>,
    /// The fingerprint of that Python's packages, so that a sandbox is not reused after they change.
    pub version: Option<blake3::Hash>,
    /// What the services need to read.
    pub programs: Vec<PathBuf>,
    /// The host names that resolve to the sandbox's loopback.
    pub host_names: Vec<String>,
    pub preload: Vec<String>,
    pub variables: Variables,
    pub course: PathBuf,
    pub allowed: Allowed,
}

pub struct Sandbox {
    pub server: Server,
    pub plan: SandboxPlan,
    /// The folders in the bench's `tmp` that something is mounted on.
    mount_points: Vec<PathBuf>,
}

fn unavailable(cause: &str) -> anyhow::Error {
    anyhow!("the sandbox cannot be set up: {cause}\n{HOW_TO_GET}")
}

/// Fails with installation advice unless a sandbox can be started on this machine.
pub fn require_sandbox() -> Result<()> {
    let mut trial = Command::new(Sandbox::find_bubblewrap()?);
    let tried = trial
        .args([
            "--unshare-all",
            "--unshare-user",
            "--as-pid-1",
            "--ro-bind",
            "/",
            "/",
            "--proc",
            "/proc",
            "true",
        ])
        .output()?;
    if tried.status.success() {
        Ok(())
    } else {
        Err(unavailable(String::from_utf8_lossy(&tried.stderr).trim()))
    }
}

pub fn has_sandbox() -> bool {
    require_sandbox().is_ok()
}

impl Sandbox {
    pub fn find_bubblewrap() -> Result<PathBuf> {
        which::which("bwrap").map_err(|_| unavailable("bwrap is not on PATH"))
    }

    pub fn start(plan: SandboxPlan, env: &ProcessEnv, bench: &Workbench) -> Result<Self> {
        let mut view = View::of_the_system(&plan.course);
        add_bench(&mut view, bench, &plan).context("cannot create the working folder")?;
        view.read_only(&plan.python_files);
        view.read_only(&Vec::from_iter(which::which("bash")));
        view.read_only(&plan.programs);
        view.read_only(&java_home());
        view.open(&plan.allowed, &plan.course)?;

        let mount_points: Vec<PathBuf> = view
            .folders_in_tmp()
            .iter()
            .filter_map(|folder| Some(bench.real.tmp.join(folder.file_name()?)))
            .collect();
        // An earlier page may have left a link there.
        mount_points.iter().try_for_each(|point| remove_any(point))?;
        let command = command(&Self::find_bubblewrap()?, view, env, &plan);
        let server = Server::start(command, &plan.preload, Some(plan.allowed.memory_mib.get()));
        Ok(Self {
            server: server.map_err(|error| unavailable(&error.to_string()))?,
            plan,
            mount_points,
        })
    }

    pub fn mount_points(&self) -> &[PathBuf] {
        &self.mount_points
    }
}

/// The parts of `JAVA_HOME` to mount. Empty unless the folder holds a Java, so that a wrong value
/// exposes no other files.
fn java_home() -> Vec<PathBuf> {
    let named = std::env::var_os("JAVA_HOME").map(PathBuf::from);
    let home = named.filter(|home| home.is_absolute() && home.join("bin/java").is_file());
    home.iter()
        .flat_map(|home| ["bin", "conf", "jre", "lib", "release"].map(|part| home.join(part)))
        .collect()
}

fn add_bench(view: &mut View, bench: &Workbench, plan: &SandboxPlan) -> std::io::Result<()> {
    for mount in bench.state_mounts() {
        view.add("--bind", &mount.real, &mount.seen);
    }
    // Back `/dev/shm` with a folder on disk. A tmpfs would hold memory that the memory limit does not count.
    let shared_memory = bench.real.root.join("shm");
    empty_folder(&shared_memory, &[])?;
    view.add("--bind", &shared_memory, Path::new("/dev/shm"));
    // The harness's folder is read-only, and four of its files are mounted one by one. A page can write
    // to those files, but cannot replace them with a symlink or a pipe.
    view.add("--ro-bind", &bench.real.harness, &bench.seen.harness);
    for name in [SHELL_STATE, SHELL_COMPLAINT, SHELL_FAILURES, KEYBOARD] {
        let file = bench.real.harness.join(name);
        remove_any(&file).and_then(|()| std::fs::write(&file, ""))?;
        view.add("--bind", &file, &bench.seen.harness.join(name));
    }
    let mut hosts = String::from("127.0.0.1 localhost sandbox\n::1 localhost\n");
    hosts.extend(plan.host_names.iter().map(|name| format!("127.0.0.1 {name}\n")));
    if plan.allowed.network {
        hosts += &std::fs::read_to_string("/etc/hosts").unwrap_or_default();
    }
    for (name, text) in [
        ("passwd", format!("student:x:1000:1000::{}:/bin/bash\n", bench.seen.home.display())),
        ("group", "student:x:1000:\n".into()),
        ("hosts", hosts),
    ] {
        let file = bench.real.root.join(name);
        std::fs::write(&file, text)?;
        view.add("--ro-bind", &file, &Path::new("/etc").join(name));
    }
    Ok(())
}

fn command(bwrap: &Path, view: View, env: &ProcessEnv, plan: &SandboxPlan) -> Command {
    let mut command = env.command(bwrap);
    // Python runs code from its current and home folders as it starts, so neither may be writable by pages.
    command.current_dir("/").env("HOME", "/nonexistent");
    command.args(["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000"]);
    command.args(["--cap-drop", "ALL", "--as-pid-1", "--die-with-parent"]);
    command.args(["--hostname", "sandbox", "--chdir", "/"]);
    if plan.allowed.network {
        command.arg("--share-net");
    }
    command.args(view.arguments()).arg("--").arg(&plan.python);
    command
}
