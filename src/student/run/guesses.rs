//! Detects output that matches a page's blocks but was not computed: one of several guesses, a made-up
//! id, or text that is typed out.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use super::output::{ScriptOutput, Seen};
use super::spelled::{Spelled, words_in_code, words_of};
use super::standard::Standard;
use crate::expect::Rule;
use crate::page::Step;
use crate::report::{Check, Status};
use crate::student::{Code, Diagnosis};
use crate::text::{clip, has_word, regex};

/// The most lines outside the blocks that are searched for a competing answer.
const MOST_OTHER_LINES: usize = 2_000;
/// How many of a block's values the code must contain, or how many digits one of them must have, to count
/// as typed out. Code may contain one or two short numbers by chance.
const FEWEST_VALUES: usize = 3;

/// One of a student's files, with its output and all else that is needed to detect a guess.
pub struct GuessEvidence<'a> {
    pub name: &'a str,
    pub steps: &'a [Step],
    pub printed: &'a ScriptOutput,
    /// All the code of the page.
    pub page_code: &'a str,
    /// See [`super::attempt::Attempt::ids`].
    pub ids: &'a str,
    /// What the page's own code does. Output that it also prints is not a guess. With `None`, everything
    /// that looks like a guess counts as one.
    pub standard: Option<&'a Standard>,
}

impl GuessEvidence<'_> {
    pub fn guess(&self) -> Option<Diagnosis> {
        self.made_up_id().or_else(|| self.competing_line()).or_else(|| self.typed_out())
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

    /// Finds a line outside the blocks that has the form of a line inside a block, with another value.
    fn competing_line(&self) -> Option<Diagnosis> {
        let ScriptOutput { lines, blocks, .. } = self.printed;
        let masked =
            |line: &str| regex!(r"[-0-9a-f:.]{8,}").replace_all(line.trim(), "").into_owned();
        let runs = self.standard.iter().flat_map(|standard| &standard.runs);
        let of_the_page: HashSet<String> =
            runs.flat_map(|run| run.output.text().lines()).map(masked).collect();
        let answers: HashSet<&String> =
            blocks.iter().flat_map(|it| &it.lines).map(|&it| &lines[it]).collect();
        let others = self.printed.others().take(MOST_OTHER_LINES);
        let others: BTreeSet<usize> = others
            .filter(|&it| {
                !answers.contains(&lines[it]) && !of_the_page.contains(&masked(&lines[it]))
            })
            .collect();
        let competes = |&(other, answer): &(usize, usize)| {
            // A line that is a literal of the page's code has a competitor only if that is a literal
            // there too, so that the page's code chooses between the two.
            others.contains(&other)
                && has_the_form_of(&lines[other], &lines[answer])
                && (!is_literal_in(&lines[answer], self.page_code)
                    || self.page_code.contains(lines[other].trim()))
        };
        // A line competes only if it is next to the answer, or is part of a second copy of the whole
        // block. So other rows under the student's own heading are allowed.
        let in_block = |seen: &Seen| {
            let mut beside =
                seen.lines.iter().flat_map(|&it| [(it.wrapping_sub(1), it), (it + 1, it)]);
            let second_block = |start: usize| {
                let mut pairs = (start..).zip(seen.lines.iter().copied());
                let fits = |pair: (usize, usize)| {
                    lines.get(pair.0) == Some(&lines[pair.1]) || competes(&pair)
                };
                pairs.clone().all(fits).then(|| pairs.find(competes))?
            };
            let end = others.last().map_or(0, |last| last + 1);
            beside.find(competes).or_else(|| (0..end).find_map(second_block))
        };
        let (other, answer) = blocks.iter().find_map(in_block)?;
        let [other, answer] = [other, answer].map(|place| lines[place].trim());
        Some(self.diagnosis(
            "prints a line too many, which could be taken for the answer",
            [&format!("`{other}` beside `{answer}`"), answer],
            "With both in the output, nothing shows which one your code takes for the answer.",
            "Remove the extra line, or give it other words.",
        ))
    }

    /// Finds values that the page's code computes, and that the student's code has as literals.
    fn typed_out(&self) -> Option<Diagnosis> {
        let (of_the_page, own) =
            (words_in_code(self.page_code), LazyCell::new(|| Spelled::in_steps(self.steps)));
        let is_computed = |word: &&str| !of_the_page.contains(*word);
        let in_block = |seen: &Seen| {
            let promised = regex!("<[^<>]*>").replace_all(&seen.check.expected, "");
            let values: Vec<&str> = words_of(&promised).into_iter().filter(is_computed).collect();
            let digits = |word: &&str| word.chars().filter(char::is_ascii_digit).count();
            let most_digits = values.iter().map(digits).max().unwrap_or(0);
            let is_telling =
                most_digits >= FEWEST_VALUES || (most_digits > 0 && values.len() >= FEWEST_VALUES);
            let has_all = is_telling && values.iter().all(|it| own.words.contains(*it));
            let lines = seen.lines.iter().map(|&place| self.printed.lines[place].as_str());
            let mut lines =
                lines.filter(|line| words_of(line).iter().any(|word| values.contains(word)));
            lines.find(|line| has_all || own.is_printed_as_it_stands(line))
        };
        let line = self
            .printed
            .blocks
            .iter()
            .filter(|it| it.check.status == Status::Pass)
            .find_map(in_block)?;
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

fn is_literal_in(line: &str, code: &str) -> bool {
    line.contains(char::is_alphabetic) && code.contains(line.trim())
}

/// Whether `line` and `answer` differ only in values of the same shape, and share their other words.
fn has_the_form_of(line: &str, answer: &str) -> bool {
    let shape = |word: &str| {
        let numbers = regex!(r"-?[0-9]+(?:[.,][0-9]+)*").replace_all(word, "9");
        regex!(r"\p{L}+").replace_all(&numbers, "a").into_owned()
    };
    let [words, wanted] = [line, answer].map(|text| Vec::from_iter(text.split_whitespace()));
    let differing: Vec<_> = words.iter().zip(&wanted).filter(|(one, other)| one != other).collect();
    let is_number = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let in_words = differing.iter().filter(|(_, wanted)| !is_number(wanted)).count();
    // A line with another label before the same number is not a competing answer.
    let has_numbers = wanted.iter().any(|word| is_number(word));
    let is_relabelled = has_numbers
        && differing.iter().any(|(_, word)| word.ends_with([':', '=']) && !is_number(word));
    words.len() == wanted.len()
        && !differing.is_empty()
        && differing.iter().all(|(one, other)| shape(one) == shape(other))
        && (in_words == 0 || (in_words == 1 && differing.len() == 1 && !is_relabelled))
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
