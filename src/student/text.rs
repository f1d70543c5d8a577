//! The answer to `check`, for a terminal.

use super::diagnosis::Diagnosis;
use super::progress::Stage;
use super::{Checkup, Code};
use crate::report::Status;
use crate::report::style::{BOLD, DIM, GREEN, RED, YELLOW, paint, width};
use crate::text::{count, inert, inert_line};

impl Checkup {
    pub fn text(&self) -> String {
        let mut paragraphs = vec![match &self.lesson {
            Some(lesson) => self.heading(lesson),
            None => self.milestones(),
        }];
        paragraphs.extend(self.diagnoses.iter().map(describe));
        if !self.notes.is_empty() {
            paragraphs.push(
                self.notes.iter().map(|note| inert_line(note)).collect::<Vec<_>>().join("\n"),
            );
        }
        paragraphs.extend(self.next.iter().map(|next| {
            let (id, title) = (paint(BOLD, &next.id), inert_line(&next.title));
            format!("Next: {id} {title}\nRead it with `{}`.", inert_line(&next.show))
        }));
        paragraphs.join("\n\n") + "\n"
    }

    fn heading(&self, lesson: &str) -> String {
        let held = self.checks.iter().filter(|check| check.status == Status::Pass).count();
        let has = |code| self.diagnoses.iter().any(|found| found.code == code);
        let verdict = match self.status {
            Status::Pass if held == 0 => paint(GREEN.bold(), "All good."),
            Status::Partial if has(Code::BuiltBySetup) => {
                paint(YELLOW.bold(), "`setup` did this lesson for you, so it earns no points.")
            }
            Status::Partial if self.checks.is_empty() => {
                paint(YELLOW.bold(), "Your code for this lesson has not been run.")
            }
            Status::Pass => {
                paint(GREEN.bold(), format!("All good: {} passed.", count(held, "check")))
            }
            Status::Partial if held == self.checks.len() => {
                paint(YELLOW.bold(), "Your tables are ready. The lesson itself was not seen.")
            }
            Status::Partial => paint(
                YELLOW.bold(),
                "Nothing is wrong in what could be checked, and some of it could not be.",
            ),
            _ if self.passes() => paint(
                YELLOW.bold(),
                "Nothing is wrong, but the files from that lesson are gone, so it cannot be checked.",
            ),
            _ if self.points.is_some_and(|it| it.score > 0.0 && it.score == it.max_score) => paint(
                RED.bold(),
                "The tests pass and earn their points, but something else is wrong.",
            ),
            _ if held == self.checks.len()
                && held > 0
                && self.diagnoses.iter().all(|found| found.lesson.is_none()) =>
            {
                paint(RED.bold(), "The lesson's work is right, but the folder has a problem.")
            }
            _ => paint(RED.bold(), "Not there yet."),
        };
        let points = self.points.filter(|points| points.max_score > 0.0);
        let points = points
            .map(|it| format!(" Points: {} of {}.", it.score, it.max_score))
            .unwrap_or_default();
        format!("{} {}\n{verdict}{points}", paint(BOLD, lesson), inert_line(&self.title))
    }

    fn milestones(&self) -> String {
        let id_width = width(self.progress.iter().map(|milestone| milestone.lesson.id.as_str()));
        let mut lines: Vec<String> = (self.progress.iter())
            .map(|milestone| {
                let state = match milestone.state {
                    Stage::Done => paint(GREEN, "done   "),
                    Stage::Ready => paint(YELLOW, "ready  "),
                    Stage::Skipped => paint(YELLOW, "skipped"),
                    Stage::NotYet => paint(DIM, "not yet"),
                    Stage::Problem => paint(RED.bold(), "problem"),
                };
                format!(
                    "{state}  {}",
                    inert_line(&format!(
                        "{:<id_width$}  {}",
                        milestone.lesson.id, milestone.lesson.title
                    ))
                )
            })
            .collect();
        let legend = [
            (
                Stage::Ready,
                "(ready: your folder does not show whether you did it; `check` with its id and --run can)",
            ),
            (Stage::Skipped, "(skipped: `setup` did it for you, so it earns no points)"),
        ];
        for (stage, meaning) in legend {
            let is_there = self.progress.iter().any(|milestone| milestone.state == stage);
            lines.extend(is_there.then(|| paint(DIM, meaning)));
        }
        lines.join("\n")
    }
}

fn describe(diagnosis: &Diagnosis) -> String {
    let (label, style) = if diagnosis.is_harmless() { ("Note", YELLOW) } else { ("Problem", RED) };
    let parts = [
        ("Found:   ", &diagnosis.found),
        ("Expected:", &diagnosis.expected),
        ("Why:     ", &diagnosis.cause),
        ("Fix:     ", &diagnosis.fix),
    ];
    let details: String = parts
        .iter()
        .map(|(label, text)| {
            format!(
                "\n  {} {}",
                paint(BOLD, label),
                inert(text.trim_end()).replace('\n', "\n            ")
            )
        })
        .collect();
    format!(
        "{}: {} {}{details}",
        paint(style.bold(), label),
        inert_line(&diagnosis.message),
        paint(DIM, format!("[{}]", diagnosis.code))
    )
}
