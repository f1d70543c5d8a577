//! Puts the checks of a whole run into one report, with line numbers that refer to the pages' files.

use super::cures::cure;
use super::judged;
use super::snapshot::{self, Accepting};
use crate::course::{Entry, Gone, Plan};
use crate::page::NotRun;
use crate::record::{Ending, EngineKind, LessonRecord, PlanRecord, Recorded};
use crate::report::{Check, CheckKind, LessonReport, Report, Status, World};
use crate::run::Options;
use crate::text::{clip, path_argument, program_name, shell_word};

/// `options` are those of the run, for the commands that the report suggests.
pub fn report(plan: &Plan, run: &PlanRecord, strict: bool, options: &Options) -> Report {
    let lesson = |recorded: &Recorded| {
        let (entry, record) = (&plan.entries[recorded.entry], &recorded.record);
        let words = |flags: Vec<String>| {
            let all = entry.arguments.iter().chain(&flags).map(|word| shell_word(word));
            all.collect::<Vec<_>>().join(" ")
        };
        let mut judged = judged(entry, record);
        match recorded.engine {
            EngineKind::Native => snapshot::acknowledge_by_wording(entry, &mut judged.checks),
            EngineKind::Script if recorded.is_cut_short && entry.snapshot.is_some() => {
                snapshot::acknowledge(entry, record, &mut judged);
                let check = Check { kind: CheckKind::Snapshot, ..Check::default() };
                judged.checks.push(check.with(Status::Skipped, "the run ended before the lesson"));
            }
            EngineKind::Script if run.is_for_snapshots => {
                let accepting = Accepting(words(options.script_flags(recorded)));
                let more = snapshot::hold(entry, record, &mut judged, &accepting);
                judged.checks.extend(more);
            }
            EngineKind::Script => snapshot::acknowledge(entry, record, &mut judged),
        }
        if let Some(python) = &recorded.python {
            snapshot::note_changed_packages(entry, python, &mut judged.checks);
        }
        let strict = if strict { " --strict" } else { "" };
        let rerun = format!("{} verify {}{strict}", program_name(), words(options.flags(recorded)));
        lesson_report(entry, recorded, judged.checks, rerun)
    };
    let gone = if run.is_for_snapshots { &plan.gone[..] } else { &[] };
    let mut report = Report {
        strict,
        environments: run.environments.clone(),
        lessons: run.lessons.iter().map(lesson).chain(gone.iter().map(gone_report)).collect(),
        notes: plan.notes.iter().chain(&run.notes).cloned().collect(),
        drift: Vec::new(),
        stopped: None,
    };
    report.drift = report.find_drift();
    report
}

/// A failing report for a snapshot whose page has left the course, so that a lesson cannot stop
/// being judged unnoticed.
fn gone_report(gone: &Gone) -> LessonReport {
    let course = shell_word(&path_argument(&gone.asked_by.display().to_string()));
    let help = format!("if that is meant, `{} snapshot {course}` removes the file", program_name());
    let check = Check { kind: CheckKind::Snapshot, help: Some(help), ..Check::default() };
    let reason =
        format!("lesson {} has a snapshot, and no page of the course is that lesson", gone.lesson);
    LessonReport {
        id: gone.lesson.clone(),
        title: gone.lesson.clone(),
        page: gone.file.display().to_string(),
        engine: EngineKind::Script,
        environment: None,
        status: Status::Fail,
        cached: false,
        forked: false,
        rerun: format!("{} verify {course}", program_name()),
        kept: None,
        ran_under: World::default(),
        checks: vec![check.with(Status::Fail, reason)],
        not_run: Vec::new(),
    }
}

fn not_run(entry: &Entry, record: &LessonRecord) -> Vec<NotRun> {
    let mut all = entry.page.not_run.clone();
    for (step, run) in entry.page.steps.iter().zip(&record.steps) {
        if run.ending == Ending::LeftToModule {
            let reason = "the lesson's module does this step's work; --engine script runs its code";
            all.push(NotRun { line: step.line, reason: reason.into() });
        }
    }
    all.sort_by_key(|item| item.line);
    all
}

fn lesson_report(
    entry: &Entry,
    recorded: &Recorded,
    mut checks: Vec<Check>,
    rerun: String,
) -> LessonReport {
    let in_file = |line: usize| entry.page.line_in_file(line);
    let lines = std::cell::LazyCell::new(|| entry.page.lines());
    for check in &mut checks {
        if check.status == Status::Error
            && let Some(place) =
                entry.page.steps.iter().position(|it| Some(it.line) == check.step_line)
        {
            let cause = check.reason.as_deref().unwrap_or("");
            check.help = cure(entry, &recorded.record, place, cause).or(check.help.take());
        }
        if check.status.is_fault() {
            let text = check.focus().and_then(|line| lines.get(line.checked_sub(1)?));
            check.excerpt = text.map(|text| clip(text, 400));
        }
        check.cell = check.line.and_then(|line| Some(entry.page.place(line)?.cell));
        for line in
            [&mut check.line, &mut check.last_line, &mut check.fault_line].into_iter().flatten()
        {
            *line = in_file(*line);
        }
    }
    LessonReport {
        id: entry.id.clone(),
        title: entry.title().into(),
        page: entry.page.name.clone(),
        engine: recorded.engine,
        environment: recorded.environment.clone(),
        status: Status::of_all(&checks),
        cached: recorded.is_cached,
        forked: recorded.record.has_forked(),
        rerun,
        kept: recorded.kept.clone(),
        ran_under: match recorded.engine {
            EngineKind::Script => World::of(entry),
            EngineKind::Native => World::default(),
        },
        not_run: not_run(entry, &recorded.record)
            .into_iter()
            .map(|it| NotRun { line: in_file(it.line), ..it })
            .collect(),
        checks,
    }
}
