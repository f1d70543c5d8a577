//! Describes a run in the sections and fields of a snapshot, with nothing masked.

use std::collections::{BTreeMap, HashSet};

use super::{printed, tables};
use crate::course::{Entry, Promise};
use crate::expect::Rule;
use crate::judge::Judged;
use crate::page::{Language, Step};
use crate::record::{LessonRecord, NO_CLAIMS, Neutral};
use crate::report::{Check, CheckKind, Status};
use crate::snapshot::{Key, LessonSnapshot, Subject, Verdict, short_hash};
use crate::text::{count, inert_line, regex};

const LONGEST_TITLE: usize = 100;

pub struct Observations {
    pub sections: Vec<Observed>,
    /// How many blocks, facts and claims were judged. `None` for claims that were not asked for.
    pub judged: [Option<usize>; 3],
    pub has_tables: bool,
    /// The subject, title and page line of every check that has a line, whether or not it has a section.
    pub lines: Vec<(Subject, String, usize)>,
}

/// What a snapshot could hold of one check or one table.
pub struct Observed {
    pub subject: Subject,
    pub title: String,
    /// The index among the lesson's checks or, for a table, among the tables that the lesson changed.
    pub place: usize,
    /// The index of the step that the check belongs to, or that changed the table.
    pub step: Option<usize>,
    pub line: Option<usize>,
    pub verdict: Option<Verdict>,
    pub reason: Option<String>,
    pub fields: BTreeMap<Key, String>,
    /// The fields that the page proves, so that a snapshot need not hold them.
    pub proved: Vec<Key>,
    /// In a table that is too large to list, the one row that differs from the snapshot.
    pub changed_row: Option<String>,
    /// A table's column names, in the order of a row's cells.
    pub cell_names: Vec<String>,
}

impl Observations {
    /// If `stored` is given, a check that the page wholly proves is left out, unless a section of
    /// `stored` has its title.
    pub fn of(
        entry: &Entry,
        record: &LessonRecord,
        judged: &Judged,
        stored: Option<&LessonSnapshot>,
    ) -> Self {
        let neutral = Neutral::new(&record.root, entry);
        let titles: Option<HashSet<&str>> =
            stored.map(|stored| stored.sections.iter().map(|it| it.title.as_str()).collect());
        let printer = printed::Printer::new(entry, &neutral);
        let has_claims =
            !judged.checks.iter().any(|check| check.reason.as_deref() == Some(NO_CLAIMS));
        let (mut sections, mut lines) = (Vec::new(), Vec::new());
        for (place, (&promise, check)) in judged.promises.iter().zip(&judged.checks).enumerate() {
            let mut seen = Observed::of_check(place, promise, check, record, &neutral);
            lines.extend(seen.line.map(|line| (seen.subject, seen.title.clone(), line)));
            let is_wanted = titles.as_ref().is_none_or(|titles| titles.contains(&*seen.title));
            if let Promise::Step(index, step) = promise
                && let Some(run) = record.steps.get(index)
            {
                printer.fill(&mut seen, step, run, is_wanted);
                let blocked = judged.blocked_by(index).count();
                seen.set(
                    Key::Blocks,
                    if blocked == 0 { String::new() } else { count(blocked, "later check") },
                );
            }
            // The crashed step's section counts the checks that it blocks, so a blocked check with
            // only a verdict needs no section.
            if seen.verdict == Some(Verdict::Blocked) && seen.fields.len() == 1 {
                seen.proved.push(Key::Verdict);
            }
            if (is_wanted || seen.is_held()) && (has_claims || seen.subject != Subject::Claim) {
                sections.push(seen);
            }
        }
        sections.extend(tables::observed(entry, record));
        let judged = [CheckKind::Block, CheckKind::Fact, CheckKind::Claim].map(|kind| {
            let is_judged =
                |check: &&Check| !matches!(check.status, Status::Skipped | Status::Blocked);
            let all = judged.checks.iter().filter(|check| check.kind == kind).filter(is_judged);
            (has_claims || kind != CheckKind::Claim).then(|| all.count())
        });
        Self { sections, judged, has_tables: record.aftermath.is_some(), lines }
    }

    /// Whether this run says anything about such a subject.
    pub fn covers(&self, subject: Subject) -> bool {
        match subject {
            Subject::Table => self.has_tables,
            Subject::Claim => self.judged[2].is_some(),
            _ => true,
        }
    }
}

impl Observed {
    pub fn new(subject: Subject, title: &str, place: usize) -> Self {
        let (step, line, verdict, reason, fields, proved, changed_row, cell_names) =
            Default::default();
        let title = inert_line(title.trim());
        Self {
            subject,
            title,
            place,
            step,
            line,
            verdict,
            reason,
            fields,
            proved,
            changed_row,
            cell_names,
        }
    }

    pub fn title_for(step: &Step) -> String {
        Self::new(Subject::Step, &start_of(title_of(step)), 0).title
    }

    fn of_check(
        place: usize,
        promise: Promise,
        check: &Check,
        record: &LessonRecord,
        neutral: &Neutral,
    ) -> Self {
        let (subject, title, step) = match promise {
            Promise::Step(index, step) => (Subject::Step, title_of(step).into(), Some(index)),
            Promise::Value(index, _, value) => (Subject::Comment, value.text.clone(), Some(index)),
            Promise::Unjudged(item) => (Subject::Text, item.text.clone(), None),
            Promise::Fact(..) => (Subject::Fact, check.label(), None),
            Promise::Statement(..) => (Subject::Claim, check.label(), None),
        };
        let is_syntax_error = matches!(promise, Promise::Step(index, step)
            if record.steps.get(index).is_some_and(|run| run.is_syntax_error(step)));
        let verdict = match check.status {
            // These checks fail the run whatever the snapshot says, so they get no verdict that it
            // could acknowledge.
            _ if check.is_stale || check.is_gone || check.is_unanswered => None,
            Status::Pass => None,
            Status::Partial => Some(Verdict::PartlyJudged),
            Status::Skipped => Some(Verdict::NotJudged),
            Status::Known | Status::Fail => Some(Verdict::False),
            Status::Error if is_syntax_error => Some(Verdict::SyntaxError),
            Status::Error => Some(Verdict::Crash),
            Status::Blocked => Some(Verdict::Blocked),
        };
        let reason = match check.status {
            Status::Partial | Status::Skipped => {
                check.reason.as_deref().map(|it| without_changing_parts(&neutral.text(it)))
            }
            _ => check.acknowledged.clone(),
        };
        let line =
            if subject == Subject::Step { promise.step().map(|it| it.line) } else { check.line };
        let mut seen =
            Self { step, line, verdict, reason, ..Self::new(subject, &start_of(&title), place) };
        seen.set(Key::Verdict, verdict.map_or("", Verdict::word).into());
        if matches!(verdict, None | Some(Verdict::False)) {
            seen.set(Key::Page, what_it_says(check));
        }
        if subject != Subject::Step
            && matches!(verdict, None | Some(Verdict::False | Verdict::Crash))
        {
            seen.set(Key::Found, printed::neutral_lines(&check.actual, neutral));
        }
        if verdict.is_none() {
            seen.proved = vec![Key::Page, Key::Found];
        }
        if verdict.is_none() && promise.step().is_some_and(|step| step.block.is_some()) {
            let forgave = |rule| check.forgiven.spans().iter().any(|span| span.rule == rule);
            if !forgave(Rule::Wildcard) && !forgave(Rule::ExceptionDetail) {
                seen.proved.extend([Key::Stdout, Key::Raises, Key::Ends]);
            }
            if !forgave(Rule::Stderr) {
                seen.proved.push(Key::Stderr);
            }
        }
        seen
    }

    pub fn set(&mut self, key: Key, text: String) {
        if !text.is_empty() {
            self.fields.insert(key, text);
        }
    }

    pub fn text(&self, key: Key) -> &str {
        self.fields.get(&key).map_or("", String::as_str)
    }

    /// Whether the snapshot needs a section for this, because the page does not prove all of its fields.
    pub fn is_held(&self) -> bool {
        self.fields.keys().any(|key| !self.proved.contains(key))
    }
}

/// What a page promises in one check, in one line that changes with any edit to the promise.
pub fn what_it_says(check: &Check) -> String {
    let name = check.name.as_ref().map(|_| check.label() + ": ").unwrap_or_default();
    let text = name + check.expected.trim();
    let start = inert_line(&start_of(&text));
    match text.as_str() {
        "" => "nothing".into(),
        _ if start == text => text,
        _ => format!("{start} (digest {})", short_hash(&text)),
    }
}

fn start_of(text: &str) -> String {
    let first =
        text.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or(text).trim();
    first.chars().take(LONGEST_TITLE).collect()
}

/// The start of a step's last statement, which is most often the one that prints.
fn title_of(step: &Step) -> &str {
    let starts_one =
        |line: &&str| line.starts_with(|c: char| c.is_alphabetic() || "_!%.".contains(c));
    match step.code.split_once('\n') {
        // Under a magic such as `%%sql`, the lines are one statement.
        Some((first, rest)) if first.starts_with("%%sql") => rest.trim_start(),
        _ if step.language == Language::Sql => &step.code,
        _ => step.code.lines().rfind(starts_one).unwrap_or(&step.code),
    }
}

/// A reason without its line numbers and without quoted text that has digits, since these change
/// with edits and runs.
fn without_changing_parts(reason: &str) -> String {
    let reason = regex!(r"\bline [0-9]+").replace_all(reason, "some line");
    regex!(r"`[^`]*[0-9][^`]*`").replace_all(&reason, "`…`").into()
}
