//! Separates the steps that crash by their own fault from the steps that crash because an earlier step did.

use std::collections::HashMap;

use crate::course::{Entry, Promise};
use crate::page::{Language, Step};
use crate::record::{Ending, LessonRecord, StepRun};
use crate::report::{Check, Status};
use crate::text::{clip, has_word, regex};

/// How many of the latest crashed steps are searched for the name of a missing file or table.
const MOST_SUSPECTS: usize = 200;

/// Traces each crash to its *cause*: the index of the step that crashed by its own fault.
pub struct Causes {
    /// For each step, the cause if the step crashed or a crash kept it from running.
    of_steps: Vec<Option<usize>>,
}

/// What the crashes so far have left undone.
#[derive(Default)]
struct Undone<'a> {
    /// The variables that were not bound, each with its cause and whether an import would have bound it.
    names: HashMap<&'a str, (usize, bool)>,
    /// The code of each step that did not reach its end, with its cause.
    code: Vec<(&'a str, usize)>,
    /// The languages whose process died and lost its variables, each with its cause.
    sessions: Vec<(Language, usize)>,
}

impl Causes {
    /// `doubts` has an item for each step, or is empty. A step with a doubt is never blamed for
    /// later crashes.
    pub fn of(entry: &Entry, record: &LessonRecord, doubts: &[Option<String>]) -> Self {
        let (mut of_steps, mut undone) = (Vec::new(), Undone::default());
        let mut latest: HashMap<bool, usize> = HashMap::new();
        for (place, (step, run)) in entry.page.steps.iter().zip(&record.steps).enumerate() {
            if step.file.is_some() {
                undone.names.clear();
                undone.sessions.retain(|(lost, _)| *lost != step.language);
            }
            let is_shell = step.language == Language::Shell;
            let cause = match (&run.ending, run.crash(step)) {
                _ if doubts.get(place).is_some_and(Option::is_some) => None,
                (Ending::Blocked(_), _) => latest.get(&is_shell).copied(),
                (_, Some(_)) => {
                    let of_a_copy =
                        || step.copies.iter().find_map(|(from, _)| *of_steps.get(*from)?);
                    Some(undone.cause_of(step, run).or_else(of_a_copy).unwrap_or(place))
                }
                (_, None) => None,
            };
            match cause {
                Some(cause) => {
                    latest.insert(is_shell, cause);
                    undone.add(step, run, cause);
                }
                None if run.ending == Ending::Finished && !undone.names.is_empty() => {
                    for binding in step.names().bound {
                        undone.names.remove(binding.name);
                    }
                }
                None => {}
            }
            of_steps.push(cause);
        }
        Self { of_steps }
    }

    /// The index of the crashed step that is to blame if `promise` is not kept.
    pub fn behind(&self, promise: Promise, entry: &Entry, record: &LessonRecord) -> Option<usize> {
        let of_step = |place: usize| self.of_steps.get(place).copied().flatten();
        let first_before = |end: usize| self.of_steps.iter().take(end).flatten().next().copied();
        match promise {
            Promise::Step(place, _) => match record.steps.get(place)?.ending {
                Ending::Saved { run_by } => of_step(run_by),
                _ => of_step(place).filter(|&cause| cause != place),
            },
            Promise::Value(place, ..) => of_step(place),
            Promise::Fact(_, fact) => first_before(entry.step_after(fact).unwrap_or(usize::MAX)),
            Promise::Statement(_, claim, _) if !claim.runs_before => first_before(usize::MAX),
            Promise::Statement(..) | Promise::Unjudged(_) => None,
        }
    }
}

/// Turns `check` into `blocked`, if the crash of the step at index `cause` explains its failure.
pub fn blame(check: Check, promise: Promise, cause: usize, entry: &Entry) -> Check {
    let is_consequence = match promise {
        Promise::Step(..) => matches!(check.status, Status::Error | Status::Blocked),
        Promise::Value(..) => check.status == Status::Blocked,
        _ => check.status.fails(false) && !check.is_gone && !check.is_unanswered,
    };
    if !is_consequence {
        return check;
    }
    let line = entry.page.line_in_file(entry.page.steps[cause].line);
    Check { blocked_by: Some(line), help: None, stderr: None, ..check }
        .with(Status::Blocked, format!("the step at line {line} had an error"))
}

/// Turns a failing `check` into `skipped`, with `doubt` as the reason. A crash's error is added to
/// the reason.
pub fn excuse(check: Check, doubt: &str) -> Check {
    if !check.status.fails(false) {
        return check;
    }
    let reason = match check.reason.as_deref().and_then(|reason| reason.lines().next()) {
        Some(error) if check.status == Status::Error => format!("{doubt} ({})", clip(error, 120)),
        _ => doubt.into(),
    };
    Check { help: None, stderr: None, fault_line: None, ..check }.with(Status::Skipped, reason)
}

impl<'a> Undone<'a> {
    fn cause_of(&self, step: &Step, run: &StepRun) -> Option<usize> {
        if run.is_syntax_error(step) || matches!(run.ending, Ending::Stopped(_)) {
            return None;
        }
        if let Some((_, cause)) = self.sessions.iter().find(|(lost, _)| *lost == step.language) {
            return Some(*cause);
        }
        if let Some(name) = run.undefined_name() {
            return Some(self.names.get(name).or(self.names.get("*"))?.0);
        }
        self.cause_of_a_lack(run).or_else(|| self.cause_of_an_old_value(step, run))
    }

    /// The cause, if the error is about a missing file, table or program that an unfinished step names too.
    fn cause_of_a_lack(&self, run: &StepRun) -> Option<usize> {
        let complaint = match &run.ending {
            Ending::Raised(raised) => raised.message.clone(),
            Ending::Failed { cause, .. } | Ending::Broken { cause, .. } => {
                format!("{cause}\n{}", run.raw_stderr.trim_end().lines().next_back().unwrap_or(""))
            }
            _ => return None,
        };
        let missing = regex!(concat!(
            r#"(?i)(?:no such (?:file or directory|table|namespace):|does not exist:|no module named"#,
            r#"|can't open file|failed to open local file) ['"`(]*([^\s'"`,;]+)"#,
            r#"|([^\s'"`]+)['"`]?(?:: no such file|: command not found| does not exist[^:]| cannot be found)"#,
        ));
        let names = missing.captures_iter(&complaint).filter_map(|it| it.get(1).or(it.get(2)));
        names.filter_map(|name| name.as_str().rsplit('/').next()).find_map(|name| {
            let mut suspects = self.code.iter().rev().take(MOST_SUSPECTS);
            Some(suspects.find(|(code, _)| has_word(code, name))?.1)
        })
    }

    /// The cause, if the statement that raised uses a variable that a crashed step should have updated.
    fn cause_of_an_old_value(&self, step: &Step, run: &StepRun) -> Option<usize> {
        let (row, names) = (crashed_row(step, run), step.names());
        let is_renewed =
            |name: &str| names.bound.iter().any(|it| it.name == name && it.last_row < row);
        let used = names.read.iter().filter(|(name, at)| *at == row && !is_renewed(name));
        let mut lost = used.filter_map(|(name, _)| self.names.get(name));
        Some(lost.find(|(_, is_import)| !is_import)?.0)
    }

    fn add(&mut self, step: &'a Step, run: &'a StepRun, cause: usize) {
        let row = crashed_row(step, run);
        for binding in step.names().bound {
            if binding.last_row < row {
                self.names.remove(binding.name);
            } else {
                self.names.insert(binding.name, (cause, binding.is_import));
            }
        }
        // A name that no step binds is one fault, however many steps use it.
        if let Some(name) = run.undefined_name() {
            self.names.entry(name).or_insert((cause, false));
        }
        self.code.push((&step.code, cause));
        self.sessions.extend(run.ends_session.then_some((step.language, cause)));
    }
}

/// The row of the step's code that was running when it raised; 0 if none of it ran.
fn crashed_row(step: &Step, run: &StepRun) -> usize {
    match &run.ending {
        Ending::Raised(raised) if !run.is_syntax_error(step) => {
            raised.statement_line.map_or(0, |line| line.saturating_sub(step.line))
        }
        _ => 0,
    }
}
