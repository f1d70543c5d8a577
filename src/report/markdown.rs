//! Markdown for a job summary or a review comment.

use super::{LessonReport, Report, Status};
use crate::page::fenced;
use crate::text::{inert_line, regex};

pub fn render(report: &Report) -> String {
    let mut parts =
        vec![format!("## lessoncheck: {}", report.verdict()), escape(&report.summary())];
    parts.extend(report.environments.iter().map(|environment| escape(&environment.versions())));
    parts.extend(report.notes.iter().map(|note| escape(&format!("Note: {note}"))));
    let heading = ["Lesson", "Title", "Engine", "Status", "Checks"].map(str::to_string).to_vec();
    parts.push(table(
        &std::iter::once(heading).chain(report.lessons.iter().map(row)).collect::<Vec<_>>(),
    ));
    if let Some(matrix) = report.matrix() {
        parts.push(table(&matrix));
        parts.extend(report.drift_notes().iter().map(|note| escape(note)));
    }

    let mut remarks = Vec::new();
    for lesson in &report.lessons {
        for check in lesson.checks.iter().filter(|check| check.status != Status::Pass) {
            let place = escape(&format!(
                "{} ({}): {} {}",
                lesson.place(check),
                lesson.runner(),
                check.kind,
                check.status
            ));
            if matches!(check.status, Status::Fail | Status::Error) {
                parts.extend([
                    format!("### {place}"),
                    fenced("diff", &check.details(&lesson.rerun)),
                ]);
            } else {
                remarks.push(format!("- {place}: {}", escape(&check.headline())));
            }
        }
    }
    if !remarks.is_empty() {
        parts.extend(["### Known, blocked or not judged".to_string(), remarks.join("\n")]);
    }
    parts.join("\n\n") + "\n"
}

fn row(lesson: &LessonReport) -> Vec<String> {
    let mark = match lesson.status {
        Status::Pass => "✅",
        status if status.fails(false) => "❌",
        _ => "⚠️",
    };
    let status =
        format!("{mark} {}{}", lesson.status, if lesson.cached { " (cached)" } else { "" });
    vec![lesson.id.clone(), lesson.title.clone(), lesson.runner(), status, lesson.contents()]
}

fn table(rows: &[Vec<String>]) -> String {
    let mut lines: Vec<String> = rows
        .iter()
        .map(|row| {
            format!("| {} |", row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
        })
        .collect();
    lines.insert(1, format!("|{}", "---|".repeat(rows[0].len())));
    lines.join("\n")
}

fn escape(text: &str) -> String {
    let escaped = regex!(r"[\\`*_\[\]|~#$!]").replace_all(&inert_line(text), r"\$0").into_owned();
    escaped.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
