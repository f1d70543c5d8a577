//! The Python files that a step runs or imports, as its text tells.

use crate::engine::JobStep;
use crate::page::Language;
use crate::syntax::imports::{Imports, files_of};
use crate::syntax::shell;
use crate::text::{is_among, regex};

/// Programs that run the first Python file among their arguments.
const RUNNERS: &str = "uv poetry pipenv pdm hatch conda timeout watch coverage streamlit \
    spark-submit flask fastapi typer marimo";

/// The paths of the files that a step runs or imports. The files need not exist.
#[derive(Default)]
pub struct Uses {
    pub run: Vec<String>,
    pub imported: Vec<String>,
    /// The step starts a test runner with no file, so the runner discovers the tests itself.
    finds_tests: bool,
}

impl Uses {
    /// `name` is the name of the file that the step is part of, or empty.
    pub fn of(step: &JobStep, name: &str) -> Self {
        let mut uses = Self::default();
        match step.language {
            Language::Python => uses.read_python(&step.code, name),
            Language::Shell => uses.read_shell(&step.code),
            Language::Sql | Language::Other => {}
        }
        uses
    }

    /// Finds the `files` that the step uses, given as (name, first step). Returns the first step of
    /// each, and whether the use counts as running the file: a direct run, or an import from a package.
    pub fn among(&self, files: &[(&str, usize)]) -> Vec<(usize, bool)> {
        let ends_in = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'))
        };
        let find = |path: &str| {
            let near = || files.iter().find(|(name, _)| ends_in(name, path) || ends_in(path, name));
            files.iter().find(|(name, _)| *name == path).or_else(near)
        };
        let is_test = |(name, _): &&(&str, usize)| {
            self.finds_tests
                && regex!(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$").is_match(name)
        };
        let run = self.run.iter().filter_map(|path| find(path)).chain(files.iter().filter(is_test));
        let imported = self.imported.iter().filter_map(|path| {
            let (_, first) = find(path).filter(|(name, _)| name.len() >= path.len())?;
            Some((*first, path.contains('/')))
        });
        run.map(|(_, first)| (*first, true)).chain(imported).collect()
    }

    fn read_python(&mut self, code: &str, name: &str) {
        let Imports { imported, run } = Imports::of(code, name);
        self.imported.extend(imported);
        self.run.extend(run);
    }

    fn read_shell(&mut self, code: &str) {
        let mut last_file = None;
        for command in shell::parse(code).commands {
            let (program, words) = (command.program(), command.arguments());
            let inputs = command.redirections.iter().filter(|(operator, _)| *operator == "<");
            let mut files: Vec<String> = (words.iter().cloned())
                .chain(inputs.map(|(_, file)| file.unquoted()))
                .filter_map(|word| Some(word.split("::").next()?.trim_start_matches("./").into()))
                .filter(|word: &String| word.ends_with(".py"))
                .collect();
            let piped = std::mem::replace(&mut last_file, files.first().cloned());
            let is_python = regex!(r"^(?:i?python[0-9.]*|pypy3?|py)$").is_match(&program);
            if !(is_python
                || is_among(&program, RUNNERS)
                || program.ends_with(".py")
                || program == "pytest")
            {
                continue;
            }
            // Arguments after the Python file are for that file, not for the program.
            let own: Vec<&String> =
                words.iter().take_while(|word| !word.ends_with(".py")).collect();
            let after = |flag: &str| own.iter().skip_while(|word| **word != flag).nth(1);
            let names = |tools: &str| own.iter().any(|word| is_among(word, tools));
            if program == "pytest" || names("pytest unittest") {
                self.finds_tests |= files.is_empty();
                self.run.extend(files);
            } else if let Some(code) = after("-c") {
                self.read_python(code, "");
            } else if let Some(module) = after("-m")
                && !names("pdb cProfile doctest")
            {
                let path = module.replace('.', "/");
                self.imported.extend(files_of(module));
                self.run.extend([format!("{path}.py"), format!("{path}/__main__.py")]);
            } else if !names("ruff mypy black flake8 pylint") {
                if command.is_piped && words.len() == 1 {
                    files.extend(piped);
                }
                self.run.extend(files.into_iter().next());
            }
        }
    }
}
