//! Finds the steps whose faults do not count against the page: they need code that the reader is to
//! write, or they may not be meant to run at all.

use std::collections::{HashMap, HashSet};

use super::{Ending, StepRun};
use crate::page::{Language, Omission, Page, Step};
use crate::syntax::names::{Names, is_builtin};

/// An undefined name is put down to an omission only within this many steps after the omission.
const FIRST_USERS: usize = 3;

/// What the steps so far have left uncertain.
#[derive(Default)]
struct Uncertain<'a> {
    /// The variables whose values may differ from a reader's, each with the reason.
    names: HashMap<&'a str, String>,
    /// The last omission above.
    omission: Option<&'a Omission>,
    /// How many steps have run since the last step that shows the effect of the omitted code.
    steps_past: usize,
    /// The variables that have been given a trustworthy value since that omission.
    renewed: HashSet<&'a str>,
    /// The names that any step has bound, each with whether an import binds it.
    bound: HashMap<&'a str, bool>,
    /// The doubt that explains the last crash, if there is one.
    last_crash: Option<String>,
    /// The doubt of the last step whose process died and lost its variables, if that step had one.
    lost_session: Option<String>,
}

/// For each step, the reason why it is `skipped` if it goes wrong. The list is empty if the page
/// has no omission and no doubtful step.
pub fn doubts(page: &Page, runs: &[StepRun]) -> Vec<Option<String>> {
    if page.omissions.is_empty()
        && page.steps.iter().all(|step| step.marks.doubt.is_none())
        && runs.iter().all(|run| !run.is_left_undone)
    {
        return Vec::new();
    }
    let (mut uncertain, mut omissions) = (Uncertain::default(), page.omissions.iter().peekable());
    let (mut all, mut undone) = (Vec::new(), None);
    for (step, run) in page.steps.iter().zip(runs) {
        let passed = Vec::from_iter(std::iter::from_fn(|| {
            omissions.next_if(|it| it.line <= step.last_line())
        }));
        passed.iter().for_each(|omission| uncertain.note_omission(omission, page));
        all.push(uncertain.note_step(step, run, page).or(undone.clone()));
        if run.is_left_undone {
            let line = page.line_in_file(step.line);
            undone = Some(format!("it may depend on the step at line {line}, which needs bash"));
        }
        // The step has just bound the names of its own stubs, so they must be marked as uncertain again.
        passed
            .iter()
            .filter(|it| it.line >= step.line)
            .for_each(|omission| uncertain.note_omission(omission, page));
    }
    all
}

fn left_to_the_reader(omission: &Omission, page: &Page) -> String {
    let line = page.line_in_file(omission.line);
    format!("it depends on code that the reader is to write at line {line}")
}

impl<'a> Uncertain<'a> {
    fn note_omission(&mut self, omission: &'a Omission, page: &Page) {
        for name in &omission.names {
            if !self.is_library(name) {
                self.names.insert(name, left_to_the_reader(omission, page));
            }
        }
        self.omission = Some(omission);
        self.renewed.clear();
        self.steps_past = 0;
    }

    fn is_library(&self, name: &str) -> bool {
        self.bound.get(name).copied().unwrap_or_else(|| is_builtin(name))
    }

    fn note_step(&mut self, step: &'a Step, run: &StepRun, page: &Page) -> Option<String> {
        let names = step.names();
        let has_crashed = run.crash(step).is_some();
        let own = step.marks.doubt.as_ref().filter(|doubt| has_crashed || doubt.covers_output);
        let inherited = self
            .of_an_omission(step, &names, run, page)
            .or_else(|| self.inherited(&names, run, has_crashed));
        let for_later = inherited.clone().or_else(|| {
            let line = page.line_in_file(step.line);
            (own.is_some() && has_crashed).then(|| {
                format!("it depends on the code at line {line}, which did not run as it stands")
            })
        });
        for binding in &names.bound {
            self.bound.insert(binding.name, binding.is_import);
            match &for_later {
                Some(cause) if has_crashed || !binding.is_import => {
                    self.names.insert(binding.name, cause.clone());
                }
                _ => {
                    self.names.remove(binding.name);
                    self.renewed.insert(binding.name);
                }
            }
        }
        if has_crashed {
            self.last_crash.clone_from(&for_later);
        }
        if run.ends_session {
            self.lost_session = for_later;
        }
        inherited.or(own.map(|doubt| doubt.cause.clone()))
    }

    /// The reason to doubt a step because of the last omission: the step contains the omission, uses a name
    /// that no step has bound, or shows the omitted code's effect in a language other than Python.
    fn of_an_omission(
        &mut self,
        step: &Step,
        names: &Names<'a>,
        run: &StepRun,
        page: &Page,
    ) -> Option<String> {
        let omission = self.omission?;
        let cause = left_to_the_reader(omission, page);
        let is_near = step.line <= omission.shown_until;
        if is_near {
            for name in names.given() {
                if !self.is_library(name) && !self.renewed.contains(name) {
                    self.names.insert(name, cause.clone());
                }
            }
        }
        self.steps_past += usize::from(!is_near);
        let lacking = run
            .undefined_name()
            .filter(|name| !self.bound.contains_key(name) && self.steps_past <= FIRST_USERS);
        let lacks_a_name = lacking.is_some();
        let lacking = names.read.iter().find(|(name, _)| Some(*name) == lacking);
        self.names.extend(lacking.map(|(name, _)| (*name, cause.clone())));
        let has_no_variables = is_near && step.language != Language::Python;
        // A stub's omission lists the name that the stub defines, so its step is in doubt only if
        // the step reads an uncertain name.
        let is_inside = step.line <= omission.line
            && (omission.names.is_empty()
                || names.read.iter().any(|(name, _)| self.names.contains_key(name)));
        (is_inside || lacks_a_name || has_no_variables).then_some(cause)
    }

    fn inherited(&self, names: &Names, run: &StepRun, has_crashed: bool) -> Option<String> {
        let of_a_name = names.given().find_map(|name| self.names.get(name));
        let of_the_run = match run.ending {
            Ending::Blocked(_) => self.last_crash.as_ref(),
            _ if has_crashed && run.undefined_name().is_some() => self.lost_session.as_ref(),
            _ => None,
        };
        of_a_name.or(of_the_run).cloned()
    }
}
