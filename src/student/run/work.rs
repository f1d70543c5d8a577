//! A lesson's steps, with the student's files in place of the page's code.

use std::path::Path;

use anyhow::Result;

use super::files::read_script;
use crate::course::Entry;
use crate::engine::scripts_of;
use crate::page::{Block, Language, Page, Step, is_recorded};
use crate::syntax::shell;

const LONGEST_SPLIT_SCRIPT: usize = 16 << 10;

#[derive(Default)]
pub struct Work {
    pub steps: Vec<Step>,
    pub files: Vec<OwnFile>,
    /// The steps that are still the page's: each one's place here, and on the page.
    pub borrowed: Vec<(usize, usize)>,
    /// The names that the page gives, and that no file has.
    pub missing: Vec<String>,
    /// Files that the page does not ask for, and that would show more of the lesson.
    pub welcome: Vec<String>,
}

pub struct OwnFile {
    pub name: String,
    /// Its places among the steps: one, or each cell's or shell command's.
    pub steps: std::ops::Range<usize>,
    /// The page's steps that it stands for.
    pub stands_for: Vec<usize>,
    /// The place in the notebook of each of its cells.
    pub cells: Vec<usize>,
}

impl Work {
    pub fn find(entry: &Entry, folder: &Path) -> Result<Self> {
        let (mut work, steps) = (Self::default(), &entry.page.steps);
        let mut found: Vec<(String, String, Vec<usize>)> = Vec::new();
        for (names, members) in wanted_files(entry) {
            match names.iter().find_map(|name| Some((name, read_script(folder, name)?))) {
                Some((name, code)) => {
                    // The student has typed the same paths as the page has.
                    let code = entry.settings.adaptation.replacements.apply(&code?).into_owned();
                    found.push((name.clone(), code, members))
                }
                None if steps[members[0]].file.is_some() => work.missing.push(names[0].clone()),
                None if members.iter().any(|&member| steps[member].written_block().is_some()) => {
                    work.welcome.push(names[0].clone())
                }
                None => {}
            }
        }
        for (place, step) in steps.iter().enumerate() {
            match found.iter().find(|(_, _, members)| members.contains(&place)) {
                Some((name, code, members)) if members[0] == place => {
                    work.add(name, code, members, steps)?
                }
                Some(_) => {}
                None => {
                    work.borrowed.push((work.steps.len(), place));
                    work.steps.push(step.clone());
                }
            }
        }
        Ok(work)
    }

    fn add(&mut self, name: &str, code: &str, members: &[usize], page: &[Step]) -> Result<()> {
        let (first, start, mut cells) = (&page[members[0]], self.steps.len(), Vec::new());
        if is_recorded(name) {
            let own = Page::parse(name, code)?;
            for mut cell in own.steps.iter().filter(|step| step.kernel.is_some()).cloned() {
                cells.push(own.place(cell.line).map_or(0, |place| place.cell));
                cell.values.clear();
                self.steps.push(cell);
            }
        } else if first.language == Language::Shell && code.len() <= LONGEST_SPLIT_SCRIPT {
            self.steps.extend(commands_of(code));
        } else {
            let mut step = Step::new(first.language, code.trim_end().into(), 1);
            (step.file, step.kernel) = (first.file.clone(), first.kernel.clone());
            // With a block it runs where it stands, and is not only saved for a later step.
            let blocks: Vec<&str> =
                members.iter().filter_map(|&it| Some(&*page[it].written_block()?.text)).collect();
            step.block =
                (!blocks.is_empty()).then(|| Block { text: blocks.join("\n"), ..Block::default() });
            self.steps.push(step);
        }
        self.files.push(OwnFile {
            name: name.into(),
            steps: start..self.steps.len(),
            stands_for: members.into(),
            cells,
        });
        Ok(())
    }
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

/// The names that each of a student's files may have, and the page's steps that it stands for.
fn wanted_files(entry: &Entry) -> Vec<(Vec<String>, Vec<usize>)> {
    let steps = &entry.page.steps;
    let mut wanted: Vec<(Vec<String>, Vec<usize>)> = Vec::new();
    for members in scripts_of(steps) {
        let Some(name) = steps[members[0]].file.clone() else { continue };
        // A page may write one file again and again, and the student has only its last form.
        wanted.retain(|(names, _)| names[0] != name);
        wanted.push((vec![name], members));
    }
    let named: Vec<usize> =
        scripts_of(steps).into_iter().filter(|it| steps[it[0]].file.is_some()).flatten().collect();
    let page_name = Path::new(&entry.page.name);
    let stem = page_name.file_stem().unwrap_or_default().to_string_lossy();
    for language in Language::all() {
        let is_member = |place: &usize| {
            let step = &steps[*place];
            step.language == language
                && !step.hidden
                && step.marks.skip.is_none()
                && !named.contains(place)
        };
        let members: Vec<usize> = (0..steps.len()).filter(is_member).collect();
        let Some(first) = members.first().map(|&first| &steps[first]) else { continue };
        let is_the_page = entry.page.is_recorded() && first.kernel.is_some();
        let extension = if is_the_page {
            page_name.extension().and_then(|it| it.to_str())
        } else {
            language.extension()
        };
        let Some(extension) = extension else { continue };
        wanted
            .push(([&*entry.id, &stem].map(|name| format!("{name}.{extension}")).into(), members));
    }
    wanted
}
