//! The values that a student's code has as literals.

use std::collections::HashSet;

use crate::page::{Language, Step};
use crate::syntax::names::Names;
use crate::syntax::python::{self, Form};
use crate::text::regex;

#[derive(Default)]
pub struct Spelled {
    /// The words of all the code that could affect what is printed.
    pub words: HashSet<String>,
    /// The words of each statement that prints only constants.
    prints: Vec<HashSet<String>>,
}

impl Spelled {
    pub fn in_steps(steps: &[Step]) -> Self {
        let mut all = Self::default();
        for step in steps {
            if step.language == Language::Python
                && let Some(outline) = python::outline(&step.code)
            {
                all.add_python(&step.code, &outline);
            } else {
                all.add_other(&step.code);
            }
        }
        all
    }

    fn add_python(&mut self, code: &str, outline: &python::Outline) {
        // Leave out comments, docstrings and assertions: a student may paste the page's output there, or
        // compare their result with it.
        let mut rest = code.to_string();
        for statement in &outline.statements {
            match statement.form {
                Form::Text(_) => rest = rest.replacen(statement.text, "", 1),
                _ if statement.text.starts_with("assert") => {
                    rest = rest.replacen(statement.text, "", 1)
                }
                Form::Print(_) if Names::of(statement.text).read.len() == 1 => {
                    self.prints.push(words_in_code(statement.text))
                }
                _ => {}
            }
        }
        for comment in &outline.comments {
            rest = rest.replacen(&format!("#{}", comment.text), "", 1);
        }
        self.words.extend(words_in_code(&rest));
    }

    fn add_other(&mut self, code: &str) {
        for line in code.lines().map(|line| regex!(r"(?:^|\s)(?:#|--\s).*").replace(line, "")) {
            self.words.extend(words_in_code(&line));
            if regex!(r"^\s*(?:echo|printf) [^$`|]*$").is_match(&line) {
                self.prints.push(words_in_code(&line));
            }
        }
    }

    /// Whether one statement that prints only constants has all the words of `line`.
    pub fn is_printed_as_it_stands(&self, line: &str) -> bool {
        let words = words_of(line);
        self.prints.iter().any(|print| words.iter().all(|word| print.contains(*word)))
    }
}

/// The words of `text`. A number with its decimals is one word.
pub fn words_of(text: &str) -> HashSet<&str> {
    regex!(r"[0-9]+\.[0-9]+|\w+").find_iter(text).map(|word| word.as_str()).collect()
}

/// The words of `code`. The escapes `\n` and `\t` separate words.
pub fn words_in_code(code: &str) -> HashSet<String> {
    words_of(&code.replace("\\n", " ").replace("\\t", " ")).into_iter().map(String::from).collect()
}
