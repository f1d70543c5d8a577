//! A lesson's steps, with the student's files in place of the page's code.

use std::ops::Range;

use anyhow::Result;

use super::copied;
use crate::course::Entry;
use crate::expect::varying::{UUID, ValueType};
use crate::page::{Language, Page, Step, is_recorded};
use crate::student::scripts::{CodeFile, MatchedScript, without_magics};
use crate::syntax::shell;
use crate::text::regex;

const LONGEST_SPLIT_SCRIPT: usize = 16 << 10;

#[derive(Default)]
pub struct Work {
    pub steps: Vec<Step>,
    pub files: Vec<OwnFile>,
    /// The steps that keep the page's code, each as its index in `steps` and its index on the page.
    pub borrowed: Vec<(usize, usize)>,
}

/// The student's code that replaces some of the page's steps. It is most often one file.
pub struct OwnFile {
    pub name: String,
    /// Its indexes in [`Work::steps`]. A file may be several steps, such as one for each cell or shell
    /// command.
    pub steps: Range<usize>,
    /// For each of those steps, the student's file or cell that it came from.
    pub origins: Vec<CodeOrigin>,
    /// The indexes of the page's steps that this code replaces.
    pub stands_for: Vec<usize>,
}

#[derive(Clone)]
pub struct CodeOrigin {
    pub name: String,
    /// The cell's number, if the file is a notebook.
    pub cell: Option<usize>,
}

impl Work {
    /// The steps before the page's first exercise, with `parts` in place of the page's code.
    pub fn new(entry: &Entry, parts: &[&MatchedScript]) -> Result<Self> {
        let mut work = Self::default();
        let example = entry.page.steps.iter().take_while(|step| step.exercise.is_none());
        for (place, step) in example.enumerate() {
            match parts.iter().find(|part| part.wanted.steps.contains(&place)) {
                Some(part) if part.wanted.steps[0] == place => work.add(entry, part)?,
                Some(_) => {}
                None => {
                    work.borrowed.push((work.steps.len(), place));
                    work.steps.push(step.clone());
                }
            }
        }
        Ok(work)
    }

    fn add(&mut self, entry: &Entry, part: &MatchedScript) -> Result<()> {
        let page: Vec<&Step> = part.wanted.steps.iter().map(|&it| &entry.page.steps[it]).collect();
        let (start, mut origins) = (self.steps.len(), Vec::new());
        for source in &part.sources {
            for (step, cell) in steps_of(source, entry, &page)? {
                origins.push(CodeOrigin { name: source.name.clone(), cell });
                self.steps.push(step);
            }
        }
        if let Some(first) = self.steps.get_mut(start).filter(|step| step.kernel.is_none()) {
            first.file.clone_from(&page[0].file);
        }
        self.files.push(OwnFile {
            name: Vec::from_iter(part.sources.iter().map(|source| &*source.name)).join(" + "),
            steps: start..self.steps.len(),
            origins,
            stands_for: part.wanted.steps.clone(),
        });
        Ok(())
    }
}

/// The steps of one file, each with its cell's number if the file is a notebook. `page` holds the page's
/// steps that the file replaces.
fn steps_of(
    source: &CodeFile,
    entry: &Entry,
    page: &[&Step],
) -> Result<Vec<(Step, Option<usize>)>> {
    let first = page[0];
    // The student has typed the page's paths, so the course's `[replace]` applies to their code too.
    let code = entry.settings.adaptation.replacements.apply(&source.text);
    if is_recorded(&source.name) {
        let notebook = Page::parse(&source.name, &code)?;
        let as_step = |cell: &Step| {
            let step = match first.kernel {
                Some(_) => Step { values: Vec::new(), ..cell.clone() },
                None => Step {
                    kernel: None,
                    code: without_magics(&cell.code),
                    values: Vec::new(),
                    ..cell.clone()
                },
            };
            (step, notebook.place(cell.line).map(|place| place.cell))
        };
        return Ok(notebook
            .steps
            .iter()
            .filter(|step| step.kernel.is_some())
            .map(as_step)
            .collect());
    }
    if first.language == Language::Shell && code.len() <= LONGEST_SPLIT_SCRIPT {
        let steps = commands_of(&with_placeholders(&code, page));
        return Ok(steps.into_iter().map(|step| (step, None)).collect());
    }
    let mut step = Step::new(first.language, code.trim_end().into(), 1);
    step.kernel.clone_from(&first.kernel);
    step.block = copied::joined_blocks(page);
    Ok(copied::split(step, entry, page).into_iter().map(|step| (step, None)).collect())
}

/// Turns UUIDs back into placeholders. A student types a file's UUID where the page has a placeholder,
/// and the files of the scratch copy have other UUIDs.
fn with_placeholders(code: &str, page: &[&Step]) -> String {
    if !page.iter().any(|step| step.code.contains("uuid>")) {
        return code.into();
    }
    regex!(&format!(r"\b{UUID}\b")).replace_all(code, ValueType::Uuid.placeholder()).into()
}

/// A step for each command, since the output of one may end in the middle of a line. A line with
/// `$?` stays with the command whose failure it deals with.
fn commands_of(code: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (number, line) in (1..).zip(code.split('\n')) {
        let goes_on = |last: &&mut Step| line.contains("$?") || shell::parse(&last.code).is_open;
        match steps.last_mut().filter(goes_on) {
            Some(last) => last.code.extend(["\n", line]),
            None => steps.push(Step::new(Language::Shell, line.into(), number)),
        }
    }
    steps
}
