//! Output that fits a page's blocks and is no answer: one guess of many, a made-up id, or typed text.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::output::{Printed, Seen};
use super::standard::Standard;
use crate::expect::Rule;
use crate::page::{Language, Step};
use crate::report::Check;
use crate::student::{Code, Diagnosis};
use crate::syntax::python::{self, Form};
use crate::text::{clip, has_word, regex};

/// What is known of one of a student's files.
pub struct Evidence<'a> {
    pub name: &'a str,
    pub steps: &'a [Step],
    pub printed: &'a Printed,
    /// All the code of the page.
    pub page_code: &'a str,
    /// See [`super::attempt::Attempt::ids`].
    pub ids: &'a str,
    /// What the page's code does too is no guess. Without this, all that looks like one counts.
    pub standard: Option<&'a Standard>,
}

impl Evidence<'_> {
    pub fn guess(&self) -> Option<Diagnosis> {
        self.made_up_id().or_else(|| self.rival()).or_else(|| self.typed_out())
    }

    fn diagnosis(
        &self,
        what: &str,
        [found, expected]: [&str; 2],
        cause: &str,
        fix: &str,
    ) -> Diagnosis {
        let [found, expected] = [found, expected].map(|text| clip(text.trim(), 200));
        Diagnosis::new(
            Code::AnswerNotComputed,
            format!("{} {what}.", self.name),
            found,
            expected,
            cause,
        )
        .fixed_by(fix.into(), None)
    }

    fn made_up_id(&self) -> Option<Diagnosis> {
        let is_typed = |id: &str| {
            self.steps.iter().any(|step| step.code.contains(id)) && !self.page_code.contains(id)
        };
        let id = self.printed.blocks.iter().find_map(|seen| {
            let page_has_some = self.standard.is_some_and(|it| it.has_foreign_ids[seen.place]);
            foreign_ids(&seen.check, self.ids).find(|id| !page_has_some || is_typed(id))
        })?;
        Some(self.diagnosis(
            "prints an id that is not one of this run's",
            [id, "an id that the code reads from the table"],
            "Every run makes new ids, so one that is typed or copied into the code is never right.",
            "Read the id from the table, as the page's code does.",
        ))
    }

    /// A line outside the blocks that has the form of one inside, with another value.
    fn rival(&self) -> Option<Diagnosis> {
        let masked =
            |line: &str| regex!(r"[-0-9a-f:.]{8,}").replace_all(line.trim(), "").into_owned();
        let runs = self.standard.iter().flat_map(|standard| &standard.runs);
        let of_the_page: HashSet<String> =
            runs.flat_map(|run| run.output.text().lines()).map(masked).collect();
        let answers = || self.printed.blocks.iter().flat_map(|seen| &seen.lines);
        let is_in_the_code = |line: &str| self.page_code.contains(line.trim());
        let mut others = self.printed.others.iter().filter(|other| {
            !of_the_page.contains(&masked(other)) && answers().all(|answer| answer != *other)
        });
        let (other, answer) = others.find_map(|other| {
            // Fixed words are an answer only if the page's code chooses between them.
            let competes = |answer: &&String| {
                has_the_form_of(other, answer)
                    && (!is_words_of(answer, self.page_code) || is_in_the_code(other))
            };
            Some((other, answers().find(competes)?))
        })?;
        Some(self.diagnosis(
            "prints more than one line that could be the answer",
            [&format!("`{}` beside `{}`", other.trim(), answer.trim()), answer],
            "With both in the output, nothing shows which one your code takes for the answer.",
            "Remove the extra line, or give it other words.",
        ))
    }

    /// A block whose every value is spelled out in the code, where the page's code works it out.
    fn typed_out(&self) -> Option<Diagnosis> {
        let texts = LazyCell::new(|| self.steps.iter().map(printable_text).collect::<String>());
        let is_computed = |line: &&str| {
            line.contains(|c: char| c.is_ascii_digit()) && !self.page_code.contains(line)
        };
        let line = self.printed.blocks.iter().find_map(|Seen { lines, .. }| {
            let mut values = lines.iter().map(|line| line.trim()).filter(is_computed);
            let first = values.clone().next()?;
            values.all(|line| texts.lines().any(|text| text.trim() == line)).then_some(first)
        })?;
        Some(self.diagnosis(
            "has the page's output typed out",
            [line, "a value that the code works out"],
            "That line would be printed whatever the data holds.",
            "Print what your code computes, as the page's code does.",
        ))
    }
}

/// The ids that a block's placeholders have matched, and that `known` does not have.
pub fn foreign_ids<'a>(check: &'a Check, known: &'a str) -> impl Iterator<Item = &'a str> {
    let spans = check.forgiven.spans().iter().filter(|span| {
        span.rule == Rule::Placeholder
            && regex!("^<(?:your-)?(?:uuid|snapshot.id)").is_match(&span.page)
    });
    spans.map(|span| span.output.as_str()).filter(move |id| !has_word(known, id))
}

fn is_words_of(line: &str, code: &str) -> bool {
    line.contains(char::is_alphabetic) && code.contains(line.trim())
}

/// Whether the two differ only in values of the same shape, and share their other words.
fn has_the_form_of(line: &str, answer: &str) -> bool {
    let shape = |word: &str| {
        let numbers = regex!(r"-?[0-9]+(?:[.,][0-9]+)*").replace_all(word, "9");
        regex!(r"\p{L}+").replace_all(&numbers, "a").into_owned()
    };
    let [words, wanted] = [line, answer].map(|text| Vec::from_iter(text.split_whitespace()));
    let differing: Vec<_> = words.iter().zip(&wanted).filter(|(one, other)| one != other).collect();
    let is_number = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let in_words = differing.iter().filter(|(_, wanted)| !is_number(wanted)).count();
    // Another label before the same number is no other answer.
    let has_numbers = wanted.iter().any(|word| is_number(word));
    let is_relabelled = has_numbers
        && differing.iter().any(|(_, word)| word.ends_with([':', '=']) && !is_number(word));
    words.len() == wanted.len()
        && !differing.is_empty()
        && differing.iter().all(|(one, other)| shape(one) == shape(other))
        && (in_words == 0 || (in_words == 1 && differing.len() == 1 && !is_relabelled))
}

/// The fixed text that a step could print, one string or quoted part to a line.
fn printable_text(step: &Step) -> String {
    let Some(outline) = python::outline(&step.code).filter(|_| step.language == Language::Python)
    else {
        let echoes =
            regex!(r#"(?m)^[ \t]*(?:echo|printf) +["']?(.*?)["']?$"#).captures_iter(&step.code);
        return echoes.map(|found| format!("{}\n", &found[1])).collect();
    };
    // A student may paste the page's output into a docstring, or compare their result with it.
    let is_silent = |string: &str| {
        let mut statements = outline.statements.iter();
        statements.any(|it| {
            (matches!(it.form, Form::Text(_)) || it.text.starts_with("assert"))
                && it.text.as_bytes().as_ptr_range().contains(&string.as_ptr())
        })
    };
    let strings = outline.strings.iter().filter(|string| !is_silent(string));
    strings.map(|string| string.replace("\\n", "\n") + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::has_the_form_of;

    #[test]
    fn another_value_competes_with_an_answer_and_another_remark_does_not() {
        let rivals = [
            ("39", "40"),
            ("rows: 4.5", "rows: 40"),
            ("best: Lima", "best: Cusco"),
            ("no", "yes"),
            ("S01: 1 of 2", "S02: 3 of 4"),
        ];
        for (line, answer) in rivals {
            assert!(has_the_form_of(line, answer), "{line}");
        }
        let remarks = [
            ("appending...", "done"),
            ("before: 0", "rows: 40"),
            ("debug: 40", "rows: 40"),
            ("ok", "40"),
            ("rows: 40", "rows: 40"),
        ];
        for (line, answer) in remarks {
            assert!(!has_the_form_of(line, answer), "{line}");
        }
    }
}
