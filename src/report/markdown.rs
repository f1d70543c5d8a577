//! Markdown for a job summary or a review comment. What is wrong comes first.

use super::{LessonReport, Report, Status};
use crate::page::fenced;
use crate::text::{clip, count, inert_line, regex};

/// The size limit of each of the summary's four lists. GitHub drops a job summary of more than 1 MiB.
const MOST_BYTES_OF_A_LIST: usize = 240 << 10;
const LONGEST_DETAILS: usize = 5000;

pub fn render(report: &Report) -> String {
    let (mut failures, mut remarks) = (Vec::new(), Vec::new());
    for lesson in &report.lessons {
        for check in lesson.checks.iter().filter(|check| check.is_worth_telling()) {
            let place = escape(&format!(
                "{} ({}): {} {}",
                lesson.place(check),
                lesson.runner(),
                check.kind,
                check.status
            ));
            if check.status.is_fault() {
                let details = fenced("diff", &clip(&check.details(&lesson.rerun), LONGEST_DETAILS));
                failures.push(format!("### {place}\n\n{details}\n"));
            } else {
                remarks.push(format!("- {place}: {}", escape(&check.headline())));
            }
        }
    }
    for lesson in &report.lessons {
        let lines = lesson.forgiven().into_iter().chain(lesson.ran_under.sentence());
        remarks
            .extend(lines.map(|line| format!("- {}", escape(&format!("{}: {line}", lesson.page)))));
    }
    let heading = ["Lesson", "Title", "Engine", "Status", "Checks"].map(str::to_string).to_vec();
    let lessons = table(std::iter::once(heading).chain(report.lessons.iter().map(row)));
    let mut more: Vec<String> =
        report.environments.iter().map(|it| escape(&it.every_version()) + "\n").collect();
    more.extend(report.notes.iter().map(|note| escape(&format!("Note: {note}")) + "\n"));
    if let Some(matrix) = report.matrix() {
        more.extend(table(matrix.into_iter()));
        more.extend(report.drift_notes().iter().map(|note| format!("\n{}", escape(note))));
    }
    if !remarks.is_empty() {
        remarks.insert(0, "### Known, blocked, not judged or forgiven\n".into());
    }
    let mut parts =
        vec![format!("## lessoncheck: {}", report.verdict()), escape(&report.summary())];
    let lists = [(failures, "failure"), (lessons, "lesson"), (more, "line"), (remarks, "check")];
    parts.extend(
        lists
            .iter()
            .filter(|(items, _)| !items.is_empty())
            .map(|(items, noun)| as_many_as_fit(items, noun)),
    );
    parts.join("\n\n") + "\n"
}

fn as_many_as_fit(items: &[String], noun: &str) -> String {
    let mut bytes = 0;
    let fits = |item: &&String| {
        bytes += item.len() + 1;
        bytes <= MOST_BYTES_OF_A_LIST
    };
    let shown = items.iter().take_while(fits).count();
    let text = items[..shown].join("\n").trim_end().to_string();
    match items.len() - shown {
        0 => text,
        rest => format!(
            "{text}\n\nLeft out for their size: {}. The HTML and JSON reports have them.",
            count(rest, &format!("more {noun}"))
        ),
    }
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

fn table(rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let mut rows = rows.peekable();
    let columns = rows.peek().map_or(0, Vec::len);
    let mut lines: Vec<String> = rows
        .map(|row| {
            format!("| {} |", row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
        })
        .collect();
    lines.insert(1, format!("|{}", "---|".repeat(columns)));
    lines
}

fn escape(text: &str) -> String {
    let escaped = regex!(r"[\\`*_\[\]|~#$!]").replace_all(&inert_line(text), r"\$0").into_owned();
    escaped.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
