//! Compiles an environment's modules while lessons already run.
//!
//! Steps write no bytecode, so without this each script would compile all that it imports. Compiling
//! runs in the background because it takes longer than the install.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::cleanup::ProcessGroup;
use crate::platform;

const DONE: &str = "lessoncheck-compiled";

/// Skips the packages' own tests, which are half of the work and which no lesson imports.
const COMPILE: &str = r"import compileall, re, sys, sysconfig
packages = sysconfig.get_path('purelib')
tests = re.compile(re.escape(packages) + r'.*[\\/]tests[\\/]')
compileall.compile_dir(packages, rx=tests, quiet=2)
open(sys.argv[1], 'w').close()";

/// The background process that compiles. Dropping this kills it, and the next run resumes the work.
pub struct Compiling {
    group: ProcessGroup,
    child: Child,
    _turn: File,
}

impl Compiling {
    /// Returns `None` if everything is compiled already, or if another run is compiling.
    pub fn start(python: &Path) -> Option<Self> {
        let done = python.ancestors().nth(2)?.join(DONE);
        if done.exists() {
            return None;
        }
        let turn = File::create(done.with_extension("lock")).ok()?;
        turn.try_lock().ok()?;
        let mut command = Command::new(python);
        command.args(["-I", "-c", COMPILE]).arg(done);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let child = platform::spawn_group(&mut command).ok()?;
        Some(Self { group: ProcessGroup::new(child.id()), child, _turn: turn })
    }

    /// Compiles again, after the environment's packages have changed.
    pub fn start_again(python: &Path) -> Option<Self> {
        crate::files::remove_file(&python.ancestors().nth(2)?.join(DONE)).ok()?;
        Self::start(python)
    }
}

impl Drop for Compiling {
    fn drop(&mut self) {
        self.group.kill();
        let _ = self.child.wait();
    }
}
