//! Tells output from a remark by its words: what code prints is made of the code's own strings.

use std::collections::HashSet;

use crate::page::promise::language::Language;
use crate::page::promise::step::{Says, Step};
use crate::page::reading::recognize;
use crate::syntax::python::{Form, Outline, Statement};
use crate::text::regex;

/// The string literals of a step, and the words in the strings of the step and the page, all in lower case.
pub struct Strings<'a> {
    code: &'a str,
    whole: HashSet<String>,
    step_words: HashSet<String>,
    page_words: &'a HashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// The words between quotes in a page's Python. Parsing every step for them would be too slow.
pub fn words_of_page(steps: &[Step]) -> HashSet<String> {
    let python = steps.iter().filter(|step| step.language == Language::Python);
    let lines = python.flat_map(|step| step.code.lines()).filter_map(|line| line.split('#').next());
    lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2)).flat_map(words).collect()
}

impl<'a> Strings<'a> {
    pub fn new(code: &'a str, outline: &Outline, page_words: &'a HashSet<String>) -> Self {
        let whole: HashSet<String> = outline.strings.iter().map(|it| it.to_lowercase()).collect();
        let step_words = whole.iter().flat_map(|text| words(text)).collect();
        Self { code, whole, step_words, page_words }
    }

    pub fn has(&self, text: &str) -> bool {
        self.whole.contains(&text.to_lowercase())
    }

    /// How certain it is that `comment` is the statement's output, judging by how many of its words occur in
    /// the code's strings. `None` if too few do.
    pub fn likeness(&self, comment: &str, statement: &Statement) -> Option<Says> {
        let works_on_a_literal = regex!(r#"^(?:print\(\s*)?[fr]?['"]"#).is_match(statement.text);
        // A remark often names the statement's own arguments, such as a key, so those words are no evidence.
        let named: HashSet<String> =
            if works_on_a_literal { HashSet::new() } else { words(statement.text).collect() };
        let all: Vec<String> = words(comment).collect();
        let is_evidence = |word: &String| {
            self.page_words.contains(word)
                && !named.contains(word)
                && !recognize::is_function_word(word)
        };
        let count_in =
            |known: &HashSet<String>| all.iter().filter(|it| known.contains(*it)).count();
        let is_print = matches!(statement.form, Form::Print(_));
        if !all.iter().any(is_evidence) {
            None
        } else if is_print
            && count_in(&self.step_words) == all.len()
            && (works_on_a_literal || self.uses_a_string(statement))
        {
            Some(Says::Value)
        } else {
            let needed = if is_print { (all.len() * 2).div_ceil(3) } else { all.len() };
            (count_in(self.page_words) >= needed).then_some(Says::Perhaps)
        }
    }

    /// Whether the statement prints a variable that the step assigns a string literal to, or an expression
    /// that starts with such a variable.
    fn uses_a_string(&self, statement: &Statement) -> bool {
        let Some(name) = regex!(r"^print\((\w+)").captures(statement.text) else { return false };
        let mut assignments = regex!(r#"(?m)^\s*(\w+) *= *[fr]?['"]"#).captures_iter(self.code);
        assignments.any(|assignment| assignment[1] == name[1])
    }
}
