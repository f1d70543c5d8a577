//! Which Python steps make up one script, and which scripts are only saved.

use std::collections::{BTreeMap, BTreeSet};

use super::uses::Uses;
use crate::engine::JobStep;
use crate::page::Language;
use crate::syntax::python;

#[derive(Default)]
pub struct Parts {
    pub steps: Vec<usize>,
    /// The later step that runs the script, or imports it as part of a package. If set, the script is
    /// only saved.
    pub run_by: Option<usize>,
}

/// Each Python script, by the index of its first step.
pub fn find(steps: &[JobStep], guest: Option<Language>) -> BTreeMap<usize, Parts> {
    let mut scripts = group(steps, guest);
    if steps.iter().any(|step| step.file.is_some()) {
        find_runners(steps, &mut scripts);
    }
    scripts
}

pub fn group(steps: &[JobStep], guest: Option<Language>) -> BTreeMap<usize, Parts> {
    let mut scripts: BTreeMap<usize, Parts> = BTreeMap::new();
    let mut current: Option<usize> = None;
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| {
        (step.language == Language::Python && step.kernel.is_none()) || Some(step.language) == guest
    }) {
        // Code that imports or runs a file is not a continuation of that file.
        let is_outside = |name: &str| {
            let uses = Uses::of(step, "");
            let package = name.split_once('/').map(|(top, _)| format!("{top}/__init__.py"));
            let mut paths = uses.imported.iter().chain(&uses.run);
            paths.any(|path| path == name || Some(path) == package.as_ref())
        };
        if step.file.is_some()
            || current.and_then(|first| steps[first].file.as_deref()).is_some_and(is_outside)
        {
            current = None;
        }
        if step.skip.is_none() {
            scripts.entry(*current.get_or_insert(index)).or_default().steps.push(index);
        }
    }
    scripts
}

/// Sets `run_by` for each script that a later step runs. It goes from the last step to the first, since
/// a script that is only saved does not run other scripts.
fn find_runners(steps: &[JobStep], scripts: &mut BTreeMap<usize, Parts>) {
    let mut saved: BTreeSet<usize> = BTreeSet::new();
    for (runner, step) in steps.iter().enumerate().rev() {
        if step.skip.is_some() || saved.contains(&runner) {
            continue;
        }
        let own = if step.language == Language::Python && step.kernel.is_none() {
            scripts.range(..=runner).next_back()
        } else {
            None
        };
        let own_name = own.and_then(|(&first, _)| steps[first].file.as_deref());
        let mut waiting = vec![Uses::of(step, own_name.unwrap_or(""))];
        let mut reached = BTreeSet::new();
        while let Some(uses) = waiting.pop() {
            for (first, is_its_run) in uses.among(&files_before(runner, steps, scripts)) {
                let Some(script) = scripts.get_mut(&first) else { continue };
                let members = || script.steps.iter().map(|&member| &steps[member]);
                if reached.insert(first) {
                    let name = steps[first].file.as_deref().unwrap_or("");
                    waiting.extend(members().map(|member| Uses::of(member, name)));
                }
                // What a script's blocks and comments promise can be checked only if the script runs by
                // itself.
                let has_promises = members().any(|member| {
                    member.has_block
                        || (step.language == Language::Python && !member.values.is_empty())
                });
                // The later step may never get as far as loading the script, and a syntax error must
                // still be reported.
                let is_valid =
                    members().all(|it| python::outline(&it.code).is_none_or(|code| code.is_valid));
                if is_its_run && is_valid && !has_promises && script.steps.last() < Some(&runner) {
                    script.run_by = Some(runner);
                    saved.extend(&script.steps);
                }
            }
        }
    }
}

/// The name and first step of each file that was saved before `step`, the newest first.
fn files_before<'a>(
    step: usize,
    steps: &'a [JobStep],
    scripts: &BTreeMap<usize, Parts>,
) -> Vec<(&'a str, usize)> {
    let mut seen = BTreeSet::new();
    (scripts.range(..step).rev())
        .filter_map(|(&first, _)| {
            Some((steps[first].file.as_deref()?.trim_start_matches("./"), first))
        })
        .filter(|(name, _)| seen.insert(*name))
        .collect()
}
