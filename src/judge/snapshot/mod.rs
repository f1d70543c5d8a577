//! Compares a run with its lesson's snapshot.

mod changes;
mod observed;
mod pairing;
mod printed;
mod rows;
mod tables;
mod versions;

pub use observed::{Observations, Observed, what_it_says};
pub use versions::note_changed_packages;

use super::Judged;
use crate::course::Entry;
use crate::page::Step;
use crate::record::{Ending, LessonRecord, Observation};
use crate::report::{Check, CheckKind, Status};
use crate::snapshot::{Content, Key, LessonSnapshot, Section, SnapshotFile, Subject, Verdict};
use crate::text::{count, shell_word};
use changes::SectionChange;
use pairing::SectionPair;

/// The arguments with which `snapshot` or `acknowledge` runs this lesson the way it has just run.
pub struct Accepting(pub String);

/// Marks the faults that the snapshot acknowledges, if they still match their sections.
pub fn acknowledge(entry: &Entry, record: &LessonRecord, judged: &mut Judged) {
    if let Some(stored) =
        entry.held_to().filter(|it| it.sections.iter().any(|it| it.known.is_some()))
    {
        let seen = Observations::of(entry, record, judged, Some(stored));
        excuse(&pairing::pairs(stored, &seen), judged);
    }
}

/// Acknowledges false checks by the page's text alone. This is for a native run, whose output
/// differs from the script output that the snapshot holds.
pub fn acknowledge_by_wording(entry: &Entry, checks: &mut [Check]) {
    for check in checks.iter_mut().filter(|check| check.status == Status::Fail) {
        if let Some(reason) = entry.held_to().and_then(|it| it.reason_for(&what_it_says(check))) {
            *check = check.clone().acknowledged(reason);
        }
    }
}

/// Whether the snapshot acknowledges that this step of the page crashes.
pub fn is_known_crash(entry: &Entry, step: &Step) -> bool {
    let title = Observed::title_for(step);
    let mut sections = entry.held_to().into_iter().flat_map(|snapshot| &snapshot.sections);
    sections.any(|it| it.is_known_crash() && it.subject == Subject::Step && it.title == title)
}

/// Does what [`acknowledge`] does, and returns the checks of the snapshot itself: one for each
/// change, or one that passes.
pub fn hold(
    entry: &Entry,
    record: &LessonRecord,
    judged: &mut Judged,
    accepting: &Accepting,
) -> Vec<Check> {
    let Some(SnapshotFile { path, content }) = &entry.snapshot else { return Vec::new() };
    let whole = Check {
        kind: CheckKind::Snapshot,
        name: Some(path.display().to_string()),
        ..Check::default()
    };
    let stored = match content {
        Content::Read(stored) => stored,
        Content::Missing => {
            let help = Some(format!("`{}` writes it", accepting.command("snapshot")));
            return vec![Check { help, ..whole }.with(Status::Fail, "the lesson has no snapshot")];
        }
        Content::Damaged(cause) => {
            let command = accepting.command("snapshot");
            let help = Some(format!("restore the file, or have `{command}` write it anew"));
            let reason = format!("the snapshot is damaged: {cause}");
            return vec![Check { help, ..whole }.with(Status::Fail, reason)];
        }
    };
    if let Some(problem) = unanswered(record) {
        return vec![whole.observed(problem)];
    } else if let Some(blocked) = judged.checks.iter().find(|it| it.is_blocked_by_a_prerequisite())
    {
        return vec![whole.with(Status::Blocked, blocked.reason.clone().unwrap_or_default())];
    }
    let seen = Observations::of(entry, record, judged, Some(stored));
    let pairs = pairing::pairs(stored, &seen);
    excuse(&pairs, judged);
    if record.steps.iter().any(|run| run.lacked_bash) {
        let help = Some(crate::platform::HOW_TO_GET_BASH.into());
        let reason = "the lesson needs bash before it can be compared with its snapshot";
        return vec![Check { help, ..whole }.with(Status::Fail, reason)];
    }

    let own_check = |pair: &SectionPair| {
        judged.checks.get(pair.seen.filter(|it| it.subject != Subject::Table)?.place)
    };
    // A new fault already fails its own check, so it is not reported again as a change.
    let is_new_fault = |pair: &&SectionPair| {
        pair.stored.is_none() && own_check(pair).is_some_and(|check| check.fails(false))
    };
    // A new crash is the likely cause of what changed after it, and of what is missing.
    let is_crash = |check: &Check| check.status == Status::Error;
    let crash = judged.checks.iter().filter(|it| is_crash(it)).find_map(|check| check.step_line);
    let is_told = |pair: &&SectionPair| {
        let step = pair.seen.and_then(|seen| entry.page.steps.get(seen.step?));
        crash.is_none_or(|line| step.is_some_and(|step| step.line <= line))
            || own_check(pair).is_some_and(is_crash)
    };
    let changed = pairs.iter().filter(|pair| pair.mismatch.is_some() && !is_new_fault(pair));
    let (told, untold): (Vec<&SectionPair>, Vec<&SectionPair>) = changed.partition(is_told);
    let mut checks: Vec<Check> =
        told.iter().map(|pair| failure(pair, own_check(pair), &whole, accepting)).collect();
    if let Some(line) = crash
        && (checks.is_empty() || !untold.is_empty())
    {
        let line = entry.page.line_in_file(line);
        let blocked = Check { blocked_by: Some(line), ..whole.clone() };
        checks.push(blocked.with(Status::Blocked, format!("the step at line {line} had an error")));
    }
    if checks.is_empty() {
        checks.push(match dropped_out(stored, &seen) {
            Some(reason) => Check { help: Some(accepting.help(None)), ..whole.clone() }
                .with(Status::Fail, reason),
            None if guards_anything(stored, record) => whole.clone().passed(),
            None => whole.clone().with(Status::Skipped, "no step ran"),
        });
    }
    checks.extend(pairs.iter().filter_map(|pair| unguarded(pair, &whole)));
    checks
}

/// Whether a run has no difference from `stored`, whatever is acknowledged.
pub fn fits(stored: &LessonSnapshot, seen: &Observations) -> bool {
    pairing::pairs(stored, seen).iter().all(|pair| pair.mismatch.is_none())
        && dropped_out(stored, seen).is_none()
}

/// The problem, if a server did not answer when its tables were read. The run then has no verdict on them.
fn unanswered(record: &LessonRecord) -> Option<&Observation> {
    record
        .aftermath
        .iter()
        .flat_map(|it| it.problems())
        .find(|it| matches!(it, Observation::Unanswered(_)))
}

fn excuse(pairs: &[SectionPair], judged: &mut Judged) {
    for pair in pairs.iter().filter(|pair| pair.mismatch.is_none()) {
        if let (Some(Section { known: Some(reason), .. }), Some(seen)) = (pair.stored, pair.seen)
            && seen.is_fault()
        {
            judged.excuse(seen.place, reason);
            if seen.verdict == Some(Verdict::SyntaxError) {
                judged.checks[seen.place]
                    .reason
                    .iter_mut()
                    .for_each(|it| *it += ", which is wrong on every machine");
            }
        }
    }
}

fn failure(pair: &SectionPair, own: Option<&Check>, whole: &Check, accepting: &Accepting) -> Check {
    let SectionChange { headline, diff } = SectionChange::of(pair);
    let is_still_a_fault = own.is_some_and(|check| check.fails(false));
    let reason = pair.stored.and_then(|section| section.known.as_deref()).unwrap_or("WHY");
    let help = Some(accepting.help(is_still_a_fault.then_some(reason)));
    let table = pair.seen.filter(|it| it.subject == Subject::Table).map(|it| it.title.clone());
    Check { line: pair.line, table, diff, help, ..whole.clone() }.with(Status::Fail, headline)
}

/// The reason to fail if fewer checks were judged than the snapshot counts. A passing check may
/// have no section, so only the counts show that the page has lost it.
fn dropped_out(stored: &LessonSnapshot, seen: &Observations) -> Option<String> {
    let counts = ["block", "fact", "claim"].into_iter().zip(stored.judged).zip(seen.judged);
    let mut lost =
        counts.filter_map(|((noun, then), now)| Some((noun, then, now.filter(|now| *now < then)?)));
    let (noun, then, now) = lost.next()?;
    Some(format!(
        "a {noun} is no longer judged: the snapshot has {} judged, and this run {now}",
        count(then, noun)
    ))
}

pub fn guards_anything(stored: &LessonSnapshot, record: &LessonRecord) -> bool {
    stored.judged != [0; 3]
        || record.steps.iter().any(|run| !matches!(run.ending, Ending::Skipped(_)))
}

fn unguarded(pair: &SectionPair, whole: &Check) -> Option<Check> {
    if pair.mismatch.is_some() {
        return None;
    }
    let section = pair.stored?;
    let reason = format!("not guarded: {}", why_unguarded(section)?);
    Some(Check { line: pair.line, ..whole.clone() }.with(Status::Partial, reason))
}

/// Why a section cannot detect a change, if it masks a whole output, verdict or table, or its table
/// was not wholly read.
pub fn why_unguarded(section: &Section) -> Option<String> {
    let varies = |key| section.field(key).is_some_and(|field| field.is_masked_whole());
    let has_values = [Key::Values, Key::Row].iter().any(|key| section.field(*key).is_some());
    if section.subject == Subject::Table
        && let Some(cause) = &section.reason
    {
        Some(format!("table {} was not wholly read: {cause}", section.title))
    } else if varies(Key::Verdict) {
        Some("the step ends in different ways from one run to the next".into())
    } else if varies(Key::Stdout) {
        Some("all that the step prints varies from one run to the next".into())
    } else if section.field(Key::Varies).is_some() && !has_values {
        Some(format!("every column of table {} varies from one run to the next", section.title))
    } else {
        None
    }
}

impl Accepting {
    fn command(&self, name: &str) -> String {
        format!("{} {name} {}", crate::text::program_name(), self.0)
    }

    /// The advice on how to accept a change. `reason` is given if the changed check is still a
    /// fault, which needs `acknowledge` rather than `snapshot`.
    fn help(&self, reason: Option<&str>) -> String {
        let command = match reason {
            Some(reason) => {
                format!("{} --reason={}", self.command("acknowledge"), shell_word(reason))
            }
            None => self.command("snapshot"),
        };
        format!("if this change is meant, `{command}` accepts it")
    }
}

impl Observed {
    /// Whether the check is false or crashed, and so fails the run unless it is acknowledged.
    pub fn is_fault(&self) -> bool {
        matches!(self.verdict, Some(Verdict::False | Verdict::Crash | Verdict::SyntaxError))
    }
}
