//! The report as a compiler would print it. What passed takes one line.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::style::{BOLD, DIM, GREEN, RED, of_status, paint, width};
use super::{Check, CheckKind, LessonReport, Report, Status, quoted};
use crate::expect::Side;
use crate::text::{clip, inert, inert_line, some_of};

const MOST_DIFF_LINES: usize = 40;

pub fn render(report: &Report) -> String {
    let mut lines: Vec<String> = Vec::new();
    for lesson in &report.lessons {
        let faults = lesson.checks.iter().filter(|check| check.status.is_fault());
        lines.extend(faults.map(|check| fault(lesson, check) + "\n"));
    }
    let runners: Vec<String> = report.lessons.iter().map(LessonReport::runner).collect();
    let (id_width, runner_width) = (
        width(report.lessons.iter().map(|lesson| lesson.id.as_str())),
        width(runners.iter().map(String::as_str)),
    );
    for (lesson, runner) in report.lessons.iter().zip(&runners) {
        let status = paint(of_status(lesson.status), format!("{:<7}", lesson.status));
        let about = format!(
            "{runner:<runner_width$}  {}{}",
            lesson.contents(),
            if lesson.cached { " (cached)" } else { "" }
        );
        lines.push(format!(
            "{status} {}  {}",
            paint(BOLD, format!("{:<id_width$}", lesson.id)),
            paint(DIM, about)
        ));
        lines
            .extend(remarks(lesson).iter().map(|remark| format!("        {}", inert_line(remark))));
    }
    lines.extend(matrix(report));
    lines.push(String::new());
    lines.extend(report.notes.iter().map(|note| inert_line(&format!("note: {note}"))));
    lines.extend(report.environments.iter().map(|environment| paint(DIM, environment.versions())));
    let is_strict_failure =
        report.strict && report.fails() && !report.checks().any(|check| check.fails(false));
    let why = if is_strict_failure { " (--strict fails what was not judged)" } else { "" };
    lines.push(format!(
        "{}: {}{why}\n",
        paint(if report.fails() { RED } else { GREEN }.bold(), report.verdict()),
        report.summary()
    ));
    lines.join("\n")
}

fn fault(lesson: &LessonReport, check: &Check) -> String {
    let (page, kind) = (inert_line(&lesson.page), check.kind.to_string());
    let mut group =
        Group::with_title(Level::ERROR.primary_title(inert_line(&check.headline())).id(kind));
    // A diff quotes the page already.
    group = match (check.focus(), check.excerpt.as_deref().map(inert_line)) {
        (Some(line), Some(text))
            if check.diff.is_empty()
                && !text.trim().is_empty()
                && !matches!(check.kind, CheckKind::Claim | CheckKind::Test) =>
        {
            let span = text.len() - text.trim_start().len()..text.trim_end().len();
            group.element(
                Snippet::source(text)
                    .path(page)
                    .line_start(line)
                    .annotation(AnnotationKind::Primary.span(span)),
            )
        }
        (Some(line), _) => group.element(Origin::path(page).line(line)),
        (None, _) => group.element(Origin::path(page)),
    };
    if !check.diff.is_empty() {
        group = group.element(Level::NOTE.with_name("diff").message(diff(check)));
    }
    if let Some(stderr) = &check.stderr {
        group = group.element(Level::NOTE.with_name("stderr").message(quoted(stderr)));
    }
    if let Some(note) = &check.note {
        group = group.element(Level::NOTE.message(inert(note)));
    }
    if let Some(help) = &check.help {
        group = group.element(Level::HELP.message(inert(help)));
    }
    Renderer::styled()
        .render(&[group.element(Level::HELP.with_name("rerun").message(inert_line(&lesson.rerun)))])
}

fn diff(check: &Check) -> String {
    let mut lines = check.short_diff();
    skip_shared_start(&mut lines);
    let style = |side: &Side| match side {
        Side::Page => RED,
        Side::Output => GREEN,
        Side::Both => DIM,
    };
    let (old, new) = match check.kind {
        CheckKind::Snapshot => ("- the snapshot", "+ this run"),
        _ => ("- the page", "+ the output"),
    };
    let mut shown = vec![format!("{}, {}", paint(RED, old), paint(GREEN, new))];
    shown.extend(
        lines.iter().take(MOST_DIFF_LINES).map(|(side, text)| paint(style(side), clip(text, 400))),
    );
    shown.extend(
        (lines.len() > MOST_DIFF_LINES)
            .then(|| "⋮ (--format json has the whole output)".to_string()),
    );
    shown.join("\n")
}

/// Where one long line was replaced by another, shortens their common prefix, so that the difference is
/// in view.
fn skip_shared_start(lines: &mut [(Side, String)]) {
    const MARK: usize = "- ".len();
    const KEPT: usize = 40;
    for change in lines.split_mut(|(side, _)| *side == Side::Both) {
        let [(Side::Page, old), (Side::Output, new)] = change else { continue };
        let shared = old.chars().zip(new.chars()).skip(MARK).take_while(|(a, b)| a == b).count();
        if shared > 2 * KEPT {
            for line in [old, new] {
                *line = format!(
                    "{}…{}",
                    &line[..MARK],
                    line.chars().skip(MARK + shared - KEPT).collect::<String>()
                );
            }
        }
    }
}

/// The lines below a lesson's status: what was not judged, is acknowledged or was forgiven. Checks that
/// share a reason share a line.
fn remarks(lesson: &LessonReport) -> Vec<String> {
    let mut groups: Vec<Vec<&Check>> = Vec::new();
    for check in lesson
        .checks
        .iter()
        .filter(|check| !matches!(check.status, Status::Pass | Status::Fail | Status::Error))
    {
        let is_alike = |group: &&mut Vec<&Check>| match check.blocked_by {
            Some(_) => group[0].blocked_by == check.blocked_by,
            None => {
                (group[0].status, group[0].kind, &group[0].reason)
                    == (check.status, check.kind, &check.reason)
            }
        };
        let searched = if check.blocked_by.is_some() { 1000 } else { 8 };
        match groups.iter_mut().rev().take(searched).find(is_alike) {
            Some(group) => group.push(check),
            None => groups.push(vec![check]),
        }
    }
    let describe = |group: Vec<&Check>| {
        let lines: Vec<String> =
            group.iter().filter_map(|check| Some(check.line?.to_string())).collect();
        let what = match group.as_slice() {
            [only] if only.kind == CheckKind::Fact => only.label(),
            [only] if only.is_gone => only.kind.to_string(),
            [only] if !lines.is_empty() => format!("{} at line {}", only.kind, lines[0]),
            _ if group.iter().any(|check| check.kind != group[0].kind) => {
                crate::text::count(group.len(), "check")
            }
            _ if lines.len() == group.len() => {
                format!("{}s at lines {}", group[0].kind, some_of(&lines, 12))
            }
            _ => crate::text::count(group.len(), &group[0].kind.to_string()),
        };
        format!(
            "{} {what}: {}",
            group[0].status,
            clip(group[0].reason.as_deref().unwrap_or(""), 400)
        )
    };
    let others = lesson.checks.iter().filter(|it| !it.status.is_fault());
    let notes = others.filter_map(|check| {
        Some(format!("note on the {}: {}", check.label(), check.note.as_ref()?))
    });
    groups
        .into_iter()
        .map(describe)
        .chain(notes)
        .chain(lesson.forgiven())
        .chain(lesson.ran_under.sentence())
        .chain(lesson.kept.iter().map(|folder| format!("kept in {folder}")))
        .collect()
}

fn matrix(report: &Report) -> Vec<String> {
    let Some(table) = report.matrix() else { return Vec::new() };
    let widths: Vec<usize> = (0..table[0].len())
        .map(|column| width(table.iter().map(|row| row[column].as_str())))
        .collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}  ")).collect::<String>()
    };
    let rows = table.iter().map(|row| inert_line(line(row).trim_end()));
    std::iter::once(String::new())
        .chain(rows)
        .chain(report.drift_notes().iter().map(|note| paint(BOLD, note)))
        .collect()
}
