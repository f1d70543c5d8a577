//! The gradebook in each format. Students' names and output are escaped, so no format interprets them.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use askama::Template;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde_json::json;

use super::{Gradebook, Mark, StudentRow};
use crate::report::Status;
use crate::report::style::{BOLD, YELLOW, of_status, paint, width};
use crate::text::{count, inert, inert_line, some_of};

const FALSE_PAGES: &str =
    "The pages are false in these places, so students were held to what their code does:";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum GradeFormat {
    Text,
    Csv,
    Json,
    Junit,
    /// Gradescope's results.json, for one folder
    Gradescope,
    Html,
}

#[derive(Template)]
#[template(path = "gradebook.html", config = "src/report/askama.toml")]
struct GradebookHtml<'a> {
    book: &'a Gradebook,
}

impl Gradebook {
    pub fn render(&self, format: GradeFormat) -> Result<String> {
        match format {
            GradeFormat::Text => Ok(self.text()),
            GradeFormat::Csv => self.csv(),
            GradeFormat::Json => crate::report::json(self),
            GradeFormat::Junit => self.junit(),
            GradeFormat::Gradescope => self.gradescope(),
            GradeFormat::Html => Ok(inert(&GradebookHtml { book: self }.render()?)),
        }
    }

    fn summary(&self) -> String {
        let full = self
            .students
            .iter()
            .filter(|it| it.lessons.iter().all(|mark| mark.status == Status::Pass));
        format!(
            "{}, {} with every lesson passed",
            count(self.students.len(), "folder"),
            full.count()
        )
    }

    fn text(&self) -> String {
        let names: Vec<String> =
            self.students.iter().map(|student| inert_line(&student.title())).collect();
        let name_width = width(names.iter().map(String::as_str).chain(["folder"]));
        let padded =
            |id: &str, text: &str| format!("{text:<0$}", id.chars().count().max("partial".len()));
        let ids: Vec<String> = self.lessons.iter().map(|id| padded(id, id)).collect();
        let mut lines = vec![paint(
            BOLD,
            format!("{:<name_width$}  {:>7}  {}  first problem", "folder", "score", ids.join("  ")),
        )];
        for (student, name) in self.students.iter().zip(&names) {
            let marks: Vec<String> = student
                .lessons
                .iter()
                .map(|mark| paint(of_status(mark.status), padded(&mark.id, &mark.verdict())))
                .collect();
            let problem = inert_line(&student.first_problem());
            lines.push(
                format!(
                    "{name:<name_width$}  {:>7}  {}  {problem}",
                    student.fraction(),
                    marks.join("  ")
                )
                .trim_end()
                .into(),
            );
        }
        lines.extend([String::new(), self.summary()]);
        for mistake in self.common_mistakes.iter().take(10) {
            lines.push(inert_line(&format!(
                "  {} × {} in {}, such as: {}",
                mistake.students, mistake.code, mistake.lesson, mistake.example
            )));
        }
        for student in self.students.iter().filter(|student| !student.shares_tables_with.is_empty())
        {
            lines.push(paint(
                YELLOW,
                format!(
                    "{} has a table with the same UUID as {}",
                    student.folder,
                    student.shares_tables_with.join(", ")
                ),
            ));
        }
        // A note that many students have is given once.
        let mut notes: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for student in &self.students {
            student
                .all_notes()
                .into_iter()
                .for_each(|it| notes.entry(it).or_default().push(student.title()));
        }
        lines.extend(
            notes
                .iter()
                .map(|(note, names)| inert_line(&format!("note on {}: {note}", some_of(names, 3)))),
        );
        if !self.false_pages.is_empty() {
            lines.push(paint(YELLOW, FALSE_PAGES));
            lines.extend(self.false_pages.iter().map(|place| inert_line(&format!("  {place}"))));
        }
        lines.join("\n") + "\n"
    }

    fn csv(&self) -> Result<String> {
        // A spreadsheet reads a cell that starts with one of these characters as a formula.
        let cell = |text: &str| match inert_line(text).replace('\t', "^I") {
            text if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
            text => text,
        };
        // Quoting keeps a `;` from starting a new cell in locales where that is the separator.
        let mut sheet = csv::WriterBuilder::new()
            .quote_style(csv::QuoteStyle::NonNumeric)
            .from_writer(Vec::new());
        let ids = self.lessons.iter().map(String::as_str);
        sheet.write_record(
            ["folder", "score", "max_score"]
                .into_iter()
                .chain(ids)
                .chain(["first_problem", "shares_tables_with", "name", "id", "notes"])
                .map(cell),
        )?;
        for student in &self.students {
            let mut row = vec![
                cell(&student.folder),
                student.score.to_string(),
                student.max_score.to_string(),
            ];
            // A spreadsheet would take 2/4 for a date.
            row.extend(student.lessons.iter().map(|mark| mark.verdict().replace('/', " of ")));
            row.extend([
                cell(&student.first_problem()),
                cell(&student.shares_tables_with.join(", ")),
                cell(student.name.as_deref().unwrap_or("")),
                cell(student.id.as_deref().unwrap_or("")),
                cell(&student.all_notes().join(" ")),
            ]);
            sheet.write_record(row)?;
        }
        let text = String::from_utf8(sheet.into_inner()?)?;
        // Without a byte order mark, a spreadsheet garbles a name such as José.
        Ok(if text.is_ascii() { text } else { format!("\u{feff}{text}") })
    }

    fn junit(&self) -> Result<String> {
        let mut document = quick_junit::Report::new("lessoncheck grade");
        for student in &self.students {
            let mut suite = TestSuite::new(inert_line(&student.folder));
            for other in &student.shares_tables_with {
                suite.add_property(("shares_tables_with", inert_line(other).as_str()));
            }
            for mark in &student.lessons {
                let mut status = match mark.status {
                    Status::Pass => TestCaseStatus::success(),
                    Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
                    status if status.fails(false) => {
                        TestCaseStatus::non_success(NonSuccessKind::Failure)
                    }
                    _ => TestCaseStatus::skipped(),
                };
                if mark.status != Status::Pass {
                    status
                        .set_message(inert_line(mark.problem()))
                        .set_description(inert(&student.feedback(mark)));
                }
                let mut case = TestCase::new(inert_line(&mark.id), status);
                case.set_classname(inert_line(&student.folder));
                suite.add_test_case(case);
            }
            document.add_test_suite(suite);
        }
        Ok(document.to_string()?)
    }

    fn gradescope(&self) -> Result<String> {
        let [student] = &self.students[..] else {
            bail!("Gradescope's results.json is about one student; give one folder");
        };
        let test = |mark: &Mark| {
            let status = if mark.status == Status::Pass { "passed" } else { "failed" };
            json!({"name": mark.id, "score": mark.score, "max_score": mark.max_score, "status": status, "output": inert(&student.feedback(mark))})
        };
        let tests: Vec<_> = student.lessons.iter().map(test).collect();
        let results = json!({
            "score": student.score,
            "output": inert(&student.first_problem()),
            "output_format": "text",
            "test_output_format": "text",
            "test_name_format": "text",
            "tests": tests,
        });
        Ok(format!("{results:#}\n"))
    }
}

fn fraction(score: f64, most: f64) -> String {
    let short = |score: f64| (score * 100.0).round() / 100.0;
    format!("{}/{}", short(score), short(most))
}

impl Mark {
    pub(super) fn fraction(&self) -> String {
        fraction(self.score, self.max_score)
    }

    /// The text of the lesson's cell: its status, or its points if only some of its tests pass.
    fn verdict(&self) -> String {
        let is_in_part = self.status != Status::Pass && self.score > 0.0;
        if is_in_part { self.fraction() } else { self.status.to_string() }
    }
}

impl StudentRow {
    pub(super) fn fraction(&self) -> String {
        fraction(self.score, self.max_score)
    }

    pub(super) fn title(&self) -> String {
        let known = self.name.as_ref().zip(self.id.as_ref());
        known.map_or(self.folder.clone(), |(name, id)| format!("{name} ({id})"))
    }

    /// The notes on the hand-in, followed by the notes on each lesson.
    fn all_notes(&self) -> Vec<String> {
        let of_lessons = self
            .lessons
            .iter()
            .flat_map(|mark| mark.notes.iter().map(|note| format!("{}: {note}", mark.id)));
        self.notes.iter().cloned().chain(of_lessons).collect()
    }

    /// The full explanation of why a lesson did not pass. It is empty for a pass.
    fn feedback(&self, mark: &Mark) -> String {
        let described = mark.diagnoses.iter().map(|found| {
            format!(
                "{}\nFound: {}\nExpected: {}\nWhy: {}",
                found.message, found.found, found.expected, found.cause
            )
        });
        match mark.status {
            Status::Pass => String::new(),
            Status::Error => self.error.clone().unwrap_or_default(),
            _ if mark.diagnoses.is_empty() => mark.problem().into(),
            _ => described.collect::<Vec<_>>().join("\n\n"),
        }
    }
}
