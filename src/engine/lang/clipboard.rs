//! Does what a reader does with an id: copies it from their own output into the next step.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::engine::{JobStep, Workbench};
use crate::expect::varying::Copies;
use crate::expect::{Output, Placeholders, Rule, Spacing, Strictness, compare};
use crate::page::{Copied, Language};
use crate::record::{Ending, StepRun};
use crate::text::regex;

/// If a block does not match as a whole, each of its lines is tried against this many lines of output.
const MOST_LINES: usize = 1000;

pub struct Clipboard<'a> {
    placeholders: &'a Placeholders,
    typed: Copies,
    by_label: HashMap<String, String>,
}

/// The step with this run's values pasted in, and each replacement as (the page's text, the run's value).
pub struct Pasted<'a>(pub Cow<'a, JobStep>, pub Vec<(String, String)>);

impl<'a> Clipboard<'a> {
    pub fn new(placeholders: &'a Placeholders) -> Self {
        Self { placeholders, typed: Copies::default(), by_label: HashMap::new() }
    }

    pub fn copy_from(&mut self, step: &JobStep, run: &StepRun, bench: &Workbench) {
        let Some(block) = &step.shows else { return };
        let error = if let Ending::Raised(raised) = &run.ending { &*raised.message } else { "" };
        let printed = [run.output.text(), run.echo.as_deref().unwrap_or(""), error].concat();
        let folders = bench.seen.state().map(|folder| folder.to_string_lossy());
        self.typed.learn(block, &printed, &[&folders[0], &folders[1]]);

        let labels = |text: &str| self.placeholders.labelled(text).into_iter().map(|it| it.1);
        let mut found = self.matched(block, &printed);
        for line in block
            .lines()
            .filter(|line| labels(line).any(|it| !found.contains_key(&it)))
            .collect::<Vec<_>>()
        {
            let each = printed.lines().take(MOST_LINES).map(|own| self.matched(line, own));
            // If several lines match, there is no telling which one a reader would copy from.
            if let [only] = &Vec::from_iter(each.filter(|it| !it.is_empty()).take(2))[..] {
                found.extend(only.clone());
            }
        }
        labels(block).for_each(|label| _ = self.by_label.remove(&label));
        self.by_label.extend(found);
    }

    /// The value that each labelled placeholder of `block` matches in `printed`, by label.
    fn matched(&self, block: &str, printed: &str) -> HashMap<String, String> {
        let placeholders = self.placeholders.clone();
        let strictness = Strictness { spacing: Spacing::Loose, placeholders, ..Default::default() };
        let comparison = compare(block, &Output::new(printed), &strictness);
        let spans = comparison.forgiven.spans().iter().filter(|it| it.rule == Rule::Placeholder);
        let with_label = |page: &str| Some(self.placeholders.labelled(page).pop()?.1);
        spans.filter_map(|span| Some((with_label(&span.page)?, span.output.clone()))).collect()
    }

    /// Puts the copied values into the step's code. An error is the reason for skipping the step.
    pub fn paste_into<'s>(&self, step: &'s JobStep) -> Result<Pasted<'s>, String> {
        if step.copies.is_empty() {
            return Ok(Pasted(Cow::Borrowed(step), Vec::new()));
        }
        let (mut code, mut made) = (step.code.clone(), Vec::new());
        if step.copies.iter().any(|copied| matches!(copied, Copied::Typed(_))) {
            code = self.typed.written_into(&code, &mut made);
        }
        for (range, label) in self.placeholders.labelled(&code).into_iter().rev() {
            let written = code[range.clone()].to_string();
            match self.by_label.get(&label) {
                Some(value) if regex!(r"\A[-\w./:+@%=, ]+\z").is_match(value) => {
                    code.replace_range(range, value);
                    made.push((written, value.clone()));
                }
                Some(_) => {
                    return Err(format!(
                        "the value of `{written}` has characters that would be code here"
                    ));
                }
                // In a shell command, a placeholder with no value stays, and stands for the one file
                // that matches.
                None if step.language == Language::Shell
                    || !step.copies.contains(&Copied::Label(label)) => {}
                None => return Err(format!("the block above gave no value for `{written}`")),
            }
        }
        Ok(Pasted(Cow::Owned(JobStep { code, ..step.clone() }), made))
    }
}
