//! What a page's result depends on besides its own Python: variables, and the programs it runs.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::Installation;
use crate::course::Entry;
use crate::engine::launch::passed_variables;
use crate::page::{Language, Step};
use crate::panics::locked;
use crate::stamp;
use crate::text::regex;

pub fn add_variables(entry: &Entry, key: &mut blake3::Hasher) {
    let variables = passed_variables(&entry.settings.pass_env);
    key.update(format!("{variables:?}").as_bytes());
    for folder in variables.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths) {
        if folder.is_absolute() {
            stamp::packages(key, &folder);
        }
    }
}

/// Remembers the packages of each Python that some program runs under.
#[derive(Default)]
pub struct Programs(Mutex<HashMap<PathBuf, Option<blake3::Hash>>>);

impl Programs {
    /// Any word of code that runs commands may be a program, whose next version prints something else.
    pub fn add_those_of(&self, entry: &Entry, key: &mut blake3::Hasher) {
        let runs_commands = |step: &&Step| {
            step.language == Language::Shell
                || (step.is_cell && step.code.contains(['!', '%']))
                || ["subprocess", "system(", "popen("].iter().any(|word| step.code.contains(word))
        };
        let commands =
            entry.page.steps.iter().filter(runs_commands).flat_map(|step| ["bash", &step.code]);
        let services = || entry.settings.services().map(|(_, service)| service.run.as_str());
        let named = services().flat_map(|run| run.split([' ', '=', '"', '\''])).map(Path::new);
        for file in named.filter(|path| path.is_absolute() && path.is_file()) {
            stamp::file(key, file);
        }
        for program in programs_in(commands.chain(services())) {
            stamp::file(key, &program);
            let Some(python) = python_of(&program) else { continue };
            let mut known = locked(&self.0);
            let describe =
                |python: &PathBuf| Some(Installation::describe(python).ok()?.fingerprint());
            if let Some(packages) = known.entry(python).or_insert_with_key(describe) {
                key.update(packages.as_bytes());
            }
        }
    }
}

/// The programs on PATH that have the name of some word in these commands.
pub fn programs_in<'a>(commands: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let words: BTreeSet<&str> = commands
        .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)))
        .collect();
    words.iter().filter_map(|word| which::which(word).ok()).collect()
}

/// The Python that a script's first lines name. Under a long path, pip names it in the second.
fn python_of(program: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    std::fs::File::open(program).ok()?.take(1024).read_to_end(&mut start).ok()?;
    let named =
        regex!(r#"\A#! *(?:/bin/sh\n'+exec' ["']?|/usr/bin/env +)?([^\n"']*python[0-9.]*)\b"#);
    which::which(&named.captures(&String::from_utf8_lossy(&start))?[1]).ok()
}
