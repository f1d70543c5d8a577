//! Compiles an environment's modules while lessons already run.
//!
//! Steps write no bytecode, so without this each script would compile all that it imports. Waiting
//! for it would take longer than the install did.

use std::fs::File;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::cleanup::Group;
use crate::platform;

const DONE: &str = "lessoncheck-compiled";

/// Packages' own tests are half of the work, and no lesson imports them.
const COMPILE: &str = r"import compileall, re, sys, sysconfig
packages = sysconfig.get_path('purelib')
tests = re.compile(re.escape(packages) + r'.*[\\/]tests[\\/]')
compileall.compile_dir(packages, rx=tests, quiet=2)
open(sys.argv[1], 'w').close()";

/// The work stops when this is dropped. The next run goes on from there.
pub struct Compiling {
    group: Group,
    child: Child,
    _turn: File,
}

impl Compiling {
    /// `None` if there is nothing left to do, or another run is at it.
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
        Some(Self { group: Group::new(child.id()), child, _turn: turn })
    }

    /// For an environment whose packages have changed.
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
