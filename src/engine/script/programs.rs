//! What a job's code runs or imports from this machine, besides its own Python.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::engine::environment::Installation;
use crate::engine::{Job, JobStep};
use crate::page::Language;
use crate::panics::locked;
use crate::stamp;
use crate::text::regex;

/// The fingerprint of each Python that some program's `#!` line names, so that each is computed only once.
pub type KnownPythons = Arc<Mutex<HashMap<PathBuf, Option<blake3::Hash>>>>;

/// The programs that a job may call. Their files are examined only when this is hashed, so a run with
/// no cache does not pay for that.
#[derive(Clone, Default)]
pub struct Programs {
    /// Code that runs commands. Any word in it may name a program, whose next version could print
    /// something else.
    commands: Vec<String>,
    services: Vec<String>,
    /// The programs of the services that have a `kind`.
    of_kinds: Vec<PathBuf>,
    python_path: Option<OsString>,
    known: KnownPythons,
}

impl Programs {
    pub fn of(job: &Job, known: KnownPythons) -> Self {
        let runs_commands = |step: &&JobStep| {
            step.language == Language::Shell
                || (step.kernel.is_some() && step.code.contains(['!', '%']))
                || ["subprocess", "system(", "popen("].iter().any(|word| step.code.contains(word))
        };
        let steps = job.steps.iter().filter(runs_commands);
        let preludes =
            job.preludes.iter().filter(|it| it.language == Language::Shell).map(|it| &it.code);
        Self {
            commands: steps
                .map(|step| &step.code)
                .chain(preludes)
                .map(|code| format!("bash {code}"))
                .collect(),
            services: job.services.iter().filter_map(|(_, service)| service.run.clone()).collect(),
            of_kinds: job.tools.programs.values().cloned().collect(),
            python_path: job.variables.get("PYTHONPATH").cloned(),
            known,
        }
    }

    pub fn of_services(&self) -> Vec<PathBuf> {
        programs_in(self.services.iter())
    }
}

impl Hash for Programs {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let mut files = blake3::Hasher::new();
        for folder in self.python_path.iter().flat_map(std::env::split_paths) {
            if folder.is_absolute() {
                stamp::packages(&mut files, &folder);
            }
        }
        self.of_kinds.iter().for_each(|program| stamp::file(&mut files, program));
        let named = self.services.iter().flat_map(|run| run.split([' ', '=', '"', '\'']));
        for file in named.map(Path::new).filter(|path| path.is_absolute() && path.is_file()) {
            stamp::file(&mut files, file);
        }
        for program in programs_in(self.commands.iter().chain(&self.services)) {
            stamp::file(&mut files, &program);
            let Some(python) = python_of(&program) else { continue };
            let describe =
                |python: &PathBuf| Some(Installation::describe(python).ok()?.fingerprint());
            locked(&self.known).entry(python).or_insert_with_key(describe).hash(state);
        }
        files.finalize().hash(state);
    }
}

/// The programs on PATH that have the name of some word in these commands.
fn programs_in<'a>(commands: impl Iterator<Item = &'a String>) -> Vec<PathBuf> {
    let words: BTreeSet<&str> = commands
        .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)))
        .collect();
    words.iter().filter_map(|word| which::which(word).ok()).collect()
}

/// The Python that a script's `#!` line names. If the path is long, pip writes it on the second line instead.
fn python_of(program: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    std::fs::File::open(program).ok()?.take(1024).read_to_end(&mut start).ok()?;
    let named =
        regex!(r#"\A#! *(?:/bin/sh\n'+exec' ["']?|/usr/bin/env +)?([^\n"']*python[0-9.]*)\b"#);
    which::which(&named.captures(&String::from_utf8_lossy(&start))?[1]).ok()
}
