//! Corrects false blocks from two script runs.

mod advice;
mod authorship;
mod block;
mod facts;
mod warnings;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use crate::course::{Entry, Plan};
use crate::engine::ScriptOptions;

use crate::expect::NewLine;
use crate::judge::{self, judge_step};
use crate::page::{Block, Change, Page, Step};
use crate::platform;
use crate::progress::Progress;
use crate::record::{EngineKind, Observation, StepRun};
use crate::report::{Check, CheckKind, LessonReport, Status};
use crate::run::{Claims, Options, Runner};
use crate::text::file_diff;
use block::new_lines;

pub use advice::advise;

/// The second run's temp paths are longer, so that a size or a column that depends on them shows.
const PREFIXES: [&str; 2] = ["lessoncheck-", "lessoncheck-the-second-run-"];

/// What can be done for one page.
pub struct Correction {
    pub path: PathBuf,
    pub old: Page,
    /// The page's new text, if any block can be corrected.
    pub new: Option<String>,
    /// The first line of each corrected block.
    pub corrected: Vec<usize>,
    /// The line of each section of facts that was empty.
    pub filled: Vec<usize>,
    /// Things that the author should review, each with its page and line.
    pub warnings: Vec<String>,
    /// What was not corrected, each with its page, its line and advice.
    pub refusals: Vec<String>,
    /// How many blocks are false and acknowledged. They are left as they are.
    pub acknowledged: usize,
}

struct JudgedRun {
    runs: Vec<StepRun>,
    facts: Vec<Observation>,
    folders: Regex,
    report: LessonReport,
    /// The checks with the parsed page's line numbers. Those in `report` have the line numbers of the file.
    checks: Vec<Check>,
}

impl JudgedRun {
    fn acknowledged_blocks(&self) -> usize {
        let is_known = |it: &&Check| it.kind == CheckKind::Block && it.status == Status::Known;
        self.checks.iter().filter(is_known).count()
    }
}

pub fn corrections(
    plan: &Plan,
    script: ScriptOptions,
    progress: Progress,
) -> Result<Vec<Correction>> {
    let script = ScriptOptions { never_forks: true, ..script };
    let mut runner = Runner::new(
        Options { script, claims: Claims::Skipped, ..Options::new(&[EngineKind::Script]) },
        progress,
    );
    let first = record(&mut runner, plan, PREFIXES[0])?;
    let mut again = plan.clone();
    for entry in &mut again.entries {
        let has_false = |run: &JudgedRun| run.report.checks.iter().any(is_false);
        entry.is_selected &=
            entry.has_blank_facts() || first.get(&entry.page.name).is_some_and(has_false);
    }
    let second = record(&mut runner, &again, PREFIXES[1])?;

    let mut corrections = Vec::new();
    for entry in plan.selected() {
        let path = entry.path.clone().with_context(|| {
            format!("the page of {} is compiled in; give the path of its file", entry.id)
        })?;
        let mut correction = Correction {
            path,
            old: entry.page.clone(),
            new: None,
            corrected: Vec::new(),
            warnings: Vec::new(),
            filled: Vec::new(),
            refusals: Vec::new(),
            acknowledged: first.get(&entry.page.name).map_or(0, JudgedRun::acknowledged_blocks),
        };
        let recordings: Vec<&JudgedRun> =
            [&first, &second].iter().filter_map(|runs| runs.get(&entry.page.name)).collect();
        match (recordings.iter().find_map(|run| obstacle(&run.report)), recordings.as_slice()) {
            (Some(obstacle), _) => correction.refusals.push(obstacle),
            (None, &[first, second]) => correct(entry, [first, second], &mut correction),
            _ => {}
        }
        let others = recordings.iter().take(1).flat_map(|run| &run.report.checks).filter(|check| {
            check.kind != CheckKind::Fact && check.status == Status::Fail && !is_false(check)
        });
        correction.refusals.extend(others.map(|check| check.headline_at(&entry.page.name)));
        corrections.push(correction);
    }
    Ok(corrections)
}

/// Whether the check is a block that differs from the output. Snapshot checks are the only others with
/// a diff.
fn is_false(check: &Check) -> bool {
    check.status == Status::Fail && check.kind != CheckKind::Snapshot && !check.diff.is_empty()
}

fn record(runner: &mut Runner, plan: &Plan, prefix: &str) -> Result<HashMap<String, JudgedRun>> {
    runner.options.prefix = prefix.into();
    let run = runner.run(plan)?;
    let report = judge::report(plan, &run, false, &runner.options);
    if let Some(cause) = report.unanswered() {
        bail!("the tables could not be read: {cause}");
    }
    let mut recordings = HashMap::new();
    for (lesson, report) in run.lessons.into_iter().zip(report.lessons) {
        let checks = judge::checks(&plan.entries[lesson.entry], &lesson.record);
        let (folders, runs) = (lesson.record.path_pattern()?, lesson.record.steps);
        recordings.insert(
            report.page.clone(),
            JudgedRun { runs, facts: lesson.record.facts, folders, report, checks },
        );
    }
    Ok(recordings)
}

/// The reason to leave a whole page alone, if a step did not finish or a fact fails. Output from such a
/// run must not become the page's promise.
fn obstacle(report: &LessonReport) -> Option<String> {
    let is_obstacle = |check: &&Check| {
        (matches!(check.status, Status::Error | Status::Blocked) && check.fails(false))
            || (check.kind == CheckKind::Fact && check.status == Status::Fail)
    };
    let check = report.checks.iter().find(is_obstacle)?;
    let what = if check.kind == CheckKind::Fact { "a fact fails" } else { "a step did not finish" };
    Some(format!(
        "{}:{}: the whole page is left alone, because {what}: {}. Fix the code first: {}",
        report.page,
        check.focus().unwrap_or(1),
        check.headline(),
        report.rerun
    ))
}

fn correct(entry: &Entry, recordings: [&JudgedRun; 2], correction: &mut Correction) {
    let code = block::code_of(entry);
    let false_lines: std::collections::HashSet<_> = recordings[0]
        .checks
        .iter()
        .filter(|check| is_false(check))
        .map(|check| check.line)
        .collect();
    let mut changes: Vec<(usize, Change)> = Vec::new();
    let mut refuse = |block: &Block, error: anyhow::Error| {
        correction.refusals.push(format!("{}:{}: left alone, because {error:#}. Correct it by hand, or acknowledge it as `known`", entry.page.name, block.span.line));
    };
    // A corrected cell has to use the same snapshot ids as the notebook's other cells.
    let ids = judge::stored_ids(entry, &recordings[0].runs);
    let mut by_hand = Vec::new();
    for (index, step) in entry.page.steps.iter().enumerate() {
        let false_values =
            step.values.iter().filter(|value| false_lines.contains(&Some(value.line)));
        by_hand.extend(false_values.map(|value| format!("{}:{}: left alone, because the false value is in the code's own comment. Correct it by hand", entry.page.name, value.line)));
        let Some(block) = &step.block else { continue };
        if !false_lines.contains(&Some(step.reported_line())) {
            continue;
        }
        let runs = recordings.map(|run| (&run.runs[index], &run.folders));
        let ran_alike = block::ensure_ran_as_for_a_reader(entry, &recordings[0].runs[..=index]);
        match ran_alike.and_then(|()| new_lines(entry, step, block, runs, &code)) {
            Ok(mut lines) => {
                lines.iter_mut().for_each(|line| line.text = ids.written_into(&line.text));
                changes.push((index, (block, lines)));
            }
            Err(error) => refuse(block, error),
        }
    }
    // Most often all changes hold together. If not, each is tried alone to find the one at fault.
    if rewritten(entry, &changes, &[], recordings).is_err() {
        changes.retain(|change| {
            rewritten(entry, std::slice::from_ref(change), &[], recordings)
                .map_err(|error| refuse(change.1.0, error))
                .is_ok()
        });
    }
    correction.refusals.extend(by_hand);
    let mut sections = facts::filled_sections(entry, recordings.map(|run| &run.facts[..]));
    if entry.page.is_recorded() {
        let refusal = |(heading, lines): (Block, Vec<NewLine>)| {
            let facts: Vec<String> = lines.into_iter().skip(1).map(|line| line.text).collect();
            format!(
                "{}:{}: left alone, because only outputs are written in a notebook. Its facts are: {}",
                entry.page.name,
                heading.span.line,
                facts.join("; ")
            )
        };
        correction.refusals.extend(sections.drain(..).map(refusal));
    }
    let filled: Vec<Change> =
        sections.iter().map(|(heading, lines)| (heading, lines.clone())).collect();
    match rewritten(entry, &changes, &filled, recordings) {
        Ok((text, page)) if !changes.is_empty() || !filled.is_empty() => {
            correction.filled = filled.iter().map(|(heading, _)| heading.span.line).collect();
            // The author will look for these lines in the corrected page.
            for (index, (block, lines)) in &changes {
                let printed = recordings[0].runs[*index].output.text();
                let line = page.steps[*index].block.as_ref().unwrap_or(block).span.line;
                let warnings = warnings::about(&page, block, lines, printed).into_iter();
                correction
                    .warnings
                    .extend(warnings.map(|it| format!("{}:{line}: {it}", page.name)));
            }
            correction.new = Some(text);
            correction.corrected = changes.iter().map(|(_, (block, _))| block.span.line).collect();
        }
        Ok(_) => {}
        Err(error) => {
            correction.refusals.push(format!("{}: left alone, because {error:#}", entry.page.name))
        }
    }
}

/// Applies the changes, and returns the new text and its parsed page. Fails unless the page parses as
/// before and each changed block passes against both runs.
fn rewritten(
    entry: &Entry,
    changes: &[(usize, Change)],
    filled: &[Change],
    recordings: [&JudgedRun; 2],
) -> Result<(String, Page)> {
    let text = entry.page.with_blocks(
        &changes.iter().map(|(_, change)| change).chain(filled).cloned().collect::<Vec<_>>(),
    );
    let page = entry.page.edited(&text)?;
    let advice = if page.is_plain() { "; `import` gives the page fences" } else { "" };
    let misread = match page.is_recorded() {
        true => "two runs printed different values, which no rule lets through (the tag `nbval-ignore-output` allows that)".into(),
        false => format!("the new output would not be read back as this block{advice}"),
    };
    ensure!(
        page.steps.len() == entry.page.steps.len()
            && page.unjudged.len() == entry.page.unjudged.len(),
        "{misread}"
    );
    let changed: HashMap<usize, _> =
        changes.iter().map(|(index, change)| (*index, change)).collect();
    for (index, (old, new)) in entry.page.steps.iter().zip(&page.steps).enumerate() {
        let text = |step: &Step| step.block.as_ref().map(|block| block.text.clone());
        let holds =
            |run: &&JudgedRun| !judge_step(entry, new, &run.runs[index]).status.fails(false);
        ensure!(
            old.copies.len() == new.copies.len(),
            "the code at line {} copies a value that the new output would not show",
            entry.page.line_in_file(old.line)
        );
        ensure!(
            old.code == new.code
                && if changed.contains_key(&index) {
                    recordings.iter().all(holds)
                } else {
                    text(old) == text(new)
                },
            "{misread}"
        );
    }
    Ok((text, page))
}

impl Correction {
    /// The change as a unified diff.
    pub fn diff(&self) -> String {
        let Some(new) = &self.new else { return String::new() };
        let [old, new] =
            [&self.old.source, new].map(|text| text.replace("\r\n", "\n").replace('\r', "\n"));
        file_diff(&self.old.name, &old, &new)
    }

    /// Writes the corrected page. Returns a warning if the file lost its hard links or its owner.
    pub fn save(&self) -> Result<Vec<String>> {
        let Some(new) = &self.new else { return Ok(Vec::new()) };
        let is_unchanged = std::fs::read(&self.path).is_ok_and(|now| {
            self.old.encoding.encode(&self.old.source).is_ok_and(|then| now == then)
        });
        ensure!(
            is_unchanged,
            "{}: left alone, because the page changed while its code ran; run `update` again",
            self.old.name
        );
        let bytes = self.old.encoding.encode(new)?;
        let before = self.path.metadata()?;
        crate::cleanup::uninterrupted(|| crate::files::write_atomically(&self.path, &bytes))?;
        let mut losses = Vec::new();
        if platform::hard_links(&before) > 1 {
            losses.push("it was a hard link, and the file's other names keep the old text");
        }
        if platform::owner(&before) != platform::owner(&self.path.metadata()?) {
            losses.push("its owner could not be kept, and the file is now yours");
        }
        Ok(losses.iter().map(|loss| format!("{}: {loss}", self.old.name)).collect())
    }
}
