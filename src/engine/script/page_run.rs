//! Runs one page's steps in order, as a student would.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};

use super::Interpreter;
use super::fork_server::ForkServer;
use super::process::Process;
use super::python::{DRIVER, LEFT_CHILDREN, PythonProcess, Request, ScriptFile};
use super::shell::Shell;
use super::surroundings::Surroundings;
use crate::course::Entry;
use crate::engine::{Ending, StepRun, Workbench};
use crate::page::{Language, Step};

pub struct PageRun<'a> {
    pub entry: &'a Entry,
    /// The name that tracebacks give the steps' source.
    pub source: &'a str,
    pub bench: &'a mut Workbench,
    pub interpreter: Option<&'a Interpreter>,
    pub server: Option<&'a ForkServer>,
    pub surroundings: Surroundings,
    pub timeout: Duration,
}

/// The Python script that is under way.
struct Script {
    file: ScriptFile,
    /// `None` when a later shell step runs the file.
    process: Option<PythonProcess>,
    /// Why its remaining steps cannot run.
    blocked: Option<String>,
}

impl PageRun<'_> {
    pub fn run(mut self, steps: &[Step]) -> Result<Vec<StepRun>> {
        let scripts = group_scripts(steps);
        let last_shell_step = steps
            .iter()
            .rposition(|step| step.language == Language::Shell && step.marks.skip.is_none());
        let (mut script, mut script_end): (Option<Script>, usize) = (None, 0);
        let (mut shell, mut job_step): (Option<Shell>, Option<usize>) = (None, None);
        let mut runs: Vec<StepRun> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            if let Some(reason) = &step.marks.skip {
                runs.push(StepRun::ended(Ending::Skipped(reason.clone())));
            } else if step.language == Language::Shell {
                let mut current = shell
                    .take()
                    .map_or_else(|| Shell::start(&self.surroundings, self.bench), Ok)?;
                let (run, effects) = current.run(
                    step,
                    Some(index) == last_shell_step,
                    self.timeout,
                    self.entry,
                    self.bench,
                )?;
                self.surroundings.follow_shell(self.bench);
                runs.push(run);
                job_step = effects.started_job.then_some(index).or(job_step);
                if effects.left_children {
                    runs[job_step.take().unwrap_or(index)].note = Some(LEFT_CHILDREN.into());
                }
                shell = Some(current).filter(|shell| !shell.is_gone);
            } else {
                if let Some(members) = scripts.get(&index) {
                    script_end = members.last().copied().unwrap_or(index);
                    script = match ScriptFile::create(
                        step,
                        self.source,
                        &self.surroundings.folder,
                        self.bench,
                    ) {
                        Ok(file) => Some(Script {
                            process: self.start(&file, steps, members)?,
                            file,
                            blocked: None,
                        }),
                        Err(error) if error.is::<std::io::Error>() => return Err(error),
                        Err(error) => {
                            runs.push(StepRun::ended(Ending::Stopped(error.to_string())));
                            script = None;
                            continue;
                        }
                    };
                }
                runs.push(match &mut script {
                    Some(script) => self.run_python(script, step, index == script_end)?,
                    None => StepRun::ended(Ending::Blocked("its script could not be saved".into())),
                });
            }
        }
        let mut unshown = String::new();
        for (step, run) in steps.iter().zip(&mut runs) {
            if step.file.is_some() || step.hidden {
                unshown.clear();
            }
            match step.block {
                Some(_) => run.unshown = std::mem::take(&mut unshown),
                None if !step.hidden => unshown.push_str(run.output.text()),
                None => {}
            }
        }
        Ok(runs)
    }

    fn start(
        &self,
        file: &ScriptFile,
        steps: &[Step],
        members: &[usize],
    ) -> Result<Option<PythonProcess>> {
        let first = &steps[members[0]];
        let is_run_by_shell = first
            .file
            .as_ref()
            .is_some_and(|name| steps[members[0]..].iter().any(|step| runs_file(step, name)));
        if is_run_by_shell && members.iter().all(|&member| steps[member].block.is_none()) {
            return Ok(None);
        }
        let code: Vec<&str> = members.iter().map(|&member| steps[member].code.as_str()).collect();
        let folders = [&self.surroundings.folder, &file.import_folder, &self.bench.home()]
            .map(|folder| folder.as_path().to_owned());
        let suits = |server: &&ForkServer| {
            !self.surroundings.is_changed
                && server
                    .suits(&code.join("\n"), &folders.each_ref().map(|folder| folder.as_path()))
        };
        if let Some(process) = self.server.filter(suits).and_then(|server| server.fork().ok()) {
            return Ok(Some(PythonProcess::new(process, true, file, &self.surroundings)));
        }
        let python = &self.interpreter.context("no Python was set up for this lesson")?.executable;
        let mut command = self.surroundings.command(python);
        command.args(["-c", DRIVER]);
        let process = Process::spawn(command)
            .with_context(|| format!("cannot start {}", python.display()))?;
        Ok(Some(PythonProcess::new(process, false, file, &self.surroundings)))
    }

    fn run_python(&mut self, script: &mut Script, step: &Step, is_last: bool) -> Result<StepRun> {
        let lines_before = script.file.append(step, self.bench)?;
        if let Some(reason) = &script.blocked {
            return Ok(StepRun::ended(Ending::Blocked(reason.clone())));
        }
        let Some(process) = &mut script.process else { return Ok(StepRun::ended(Ending::Passive)) };
        let run = process.run(
            Request { step, lines_before, is_last, timeout: self.timeout },
            &script.file,
            self.bench,
        );
        let is_meant = step.marks.fails || step.shown_exception().is_some();
        let has_crashed = script.file.is_named && run.ending != Ending::Finished && !is_meant;
        if process.is_gone || has_crashed {
            script.blocked = Some(format!("its script stopped in the step at line {}", step.line));
            script.process = None;
        }
        Ok(run)
    }
}

/// The steps of each Python script, by the index of its first.
fn group_scripts(steps: &[Step]) -> HashMap<usize, Vec<usize>> {
    let mut scripts: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut current: Option<usize> = None;
    for (index, step) in
        steps.iter().enumerate().filter(|(_, step)| step.language == Language::Python)
    {
        let module = current.and_then(|first| steps[first].file.as_deref()?.strip_suffix(".py"));
        // Code that imports a file is not more of that file.
        if step.file.is_some()
            || module.is_some_and(|module| imports(&step.code, &module.replace('/', ".")))
        {
            current = None;
        }
        if step.marks.skip.is_none() {
            scripts.entry(*current.get_or_insert(index)).or_default().push(index);
        }
    }
    scripts
}

fn imports(code: &str, module: &str) -> bool {
    let names_it = |names: &str| names.split([' ', ',']).any(|name| name == module);
    let statements = code.lines().map(str::trim);
    statements
        .filter_map(|line| {
            line.strip_prefix("import ")
                .or(line.strip_prefix("from ").and_then(|rest| rest.split(' ').next()))
        })
        .any(names_it)
}

fn runs_file(step: &Step, name: &str) -> bool {
    let runs = |line: &str| {
        let mut words = line
            .split([' ', ';'])
            .map(|word| word.trim_matches(['"', '\'']).trim_start_matches("./"));
        words.any(|word| word.starts_with("python") || word == "pytest" || word == "uv")
            && words.any(|word| word == name)
    };
    step.language == Language::Shell && step.marks.skip.is_none() && step.code.lines().any(runs)
}
