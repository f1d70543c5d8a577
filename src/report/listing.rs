//! What `list` shows: the lessons in running order, and what each page holds.

use serde::Serialize;

use super::style::{BOLD, DIM, paint, width};
use crate::course::{Entry, Plan};
use crate::page::Step;
use crate::text::{inert_line, some_of};

#[derive(Serialize)]
pub struct Listing {
    lessons: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    id: String,
    title: String,
    page: String,
    after: Vec<String>,
    has_module: bool,
    companion: bool,
    steps: Vec<ListedStep>,
    /// Everything that is neither run nor compared.
    not_run: Vec<Left>,
}

#[derive(Serialize)]
struct ListedStep {
    language: String,
    line: usize,
    last_line: usize,
    file: Option<String>,
    hidden: bool,
    skipped: Option<String>,
    /// Why the step is read as code.
    reason: &'static str,
    block: Option<ListedBlock>,
    /// Where the step's comments promise values.
    values: Vec<ListedValue>,
}

#[derive(Serialize)]
struct ListedBlock {
    line: usize,
    last_line: usize,
    /// Why the block is read as output.
    reason: &'static str,
}

#[derive(Serialize)]
struct ListedValue {
    line: usize,
    last_line: usize,
}

#[derive(Serialize)]
struct Left {
    line: usize,
    reason: String,
    /// Whether `verify` reports the item as `skipped`. If not, the item is an illustration.
    skipped: bool,
}

impl Listing {
    pub fn new(plan: &Plan) -> Self {
        Self { lessons: plan.selected().map(|entry| Listed::new(entry, plan)).collect() }
    }

    pub fn text(&self, with_blocks: bool) -> String {
        let id_width = width(self.lessons.iter().map(|lesson| lesson.id.as_str()));
        let title_width = width(self.lessons.iter().map(|lesson| lesson.title.as_str())).min(50);
        let mut lines = Vec::new();
        for lesson in &self.lessons {
            let after =
                (!lesson.after.is_empty()).then(|| format!("after {}", lesson.after.join(", ")));
            let remarks: Vec<String> =
                after.into_iter().chain(lesson.companion.then(|| "companion".into())).collect();
            let title = if remarks.is_empty() {
                lesson.title.clone()
            } else {
                format!("{:<title_width$}  ", lesson.title)
            };
            lines.push(format!(
                "{}  {}{}",
                paint(BOLD, format!("{:<id_width$}", lesson.id)),
                inert_line(&title),
                paint(DIM, remarks.join("; "))
            ));
            if with_blocks {
                lines.extend(
                    lesson.blocks().iter().map(|(line, text)| {
                        inert_line(&format!("  {}:{line}  {text}", lesson.page))
                    }),
                );
            }
        }
        if self.lessons.iter().any(|lesson| lesson.companion) {
            lines.push(
                "\nA companion's page stands in for a published one that is not at hand.".into(),
            );
        }
        lines.join("\n") + "\n"
    }
}

impl Listed {
    fn new(entry: &Entry, plan: &Plan) -> Self {
        let left = entry.page.not_run.iter().map(|item| Left {
            line: item.line,
            reason: item.reason.clone(),
            skipped: false,
        });
        let unjudged = entry.page.unjudged.iter().map(|item| Left {
            line: item.line,
            reason: item.reason.clone(),
            skipped: true,
        });
        Self {
            id: entry.id.clone(),
            title: entry.title().into(),
            page: entry.page.name.clone(),
            after: entry.parents().map(|parent| plan.entries[parent].id.clone()).collect(),
            has_module: entry.module.is_some(),
            companion: entry.path.is_none()
                && entry.module.as_ref().is_some_and(|module| module.is_companion),
            steps: entry.page.steps.iter().map(ListedStep::new).collect(),
            not_run: left.chain(unjudged).collect(),
        }
    }

    fn blocks(&self) -> Vec<(usize, String)> {
        let steps = self.steps.iter().map(|step| (step.line, step.describe()));
        let mut lines: Vec<_> = steps
            .chain(self.not_run.iter().map(|left| {
                (
                    left.line,
                    format!(
                        "{}: {}",
                        if left.skipped { "skipped" } else { "not run" },
                        left.reason
                    ),
                )
            }))
            .collect();
        lines.sort();
        lines
    }
}

impl ListedStep {
    fn new(step: &Step) -> Self {
        Self {
            language: step
                .kernel
                .as_ref()
                .map_or(step.language.to_string(), |it| it.language.clone()),
            line: step.line,
            last_line: step.last_line(),
            file: step.file.clone(),
            hidden: step.hidden,
            values: step
                .values
                .iter()
                .map(|value| ListedValue { line: value.line, last_line: value.last_line })
                .collect(),
            skipped: step.marks.skip.clone(),
            reason: step.why,
            block: step.written_block().map(|block| ListedBlock {
                line: block.span.line,
                last_line: block.last_line(),
                reason: block.why,
            }),
        }
    }

    fn describe(&self) -> String {
        let span = |first: usize, last: usize| {
            if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
        };
        let lines: Vec<String> =
            self.values.iter().map(|value| span(value.line, value.last_line)).collect();
        let parts = [
            Some(format!("{} {}", self.language, span(self.line, self.last_line))),
            self.file.as_ref().map(|file| format!("saved as {file}")),
            self.hidden.then(|| "hidden set-up".into()),
            Some(self.block.as_ref().map_or("no block".into(), |block| {
                format!("block at {}", span(block.line, block.last_line))
            })),
            (!self.values.is_empty())
                .then(|| format!("values in comments at {}", some_of(&lines, 12))),
            self.skipped.as_ref().map(|reason| format!("not run: {reason}")),
        ];
        let what = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let of_block = self.block.as_ref().map(|block| format!("; block: {}", block.reason));
        format!("{what} (code: {}{})", self.reason, of_block.unwrap_or_default())
    }
}
