//! Which Python steps make up one script, and which scripts are only saved.

use std::collections::HashMap;

use crate::page::{Language, Step};
use crate::syntax::shell::{self, Command};

/// The steps of each Python script, by the index of its first.
pub fn group(steps: &[Step]) -> HashMap<usize, Vec<usize>> {
    let mut scripts: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut current: Option<usize> = None;
    for (index, step) in
        steps.iter().enumerate().filter(|(_, step)| step.language == Language::Python)
    {
        let module = current.and_then(|first| steps[first].file.as_deref()?.strip_suffix(".py"));
        // Code that imports a file is not more of that file.
        if step.file.is_some()
            || module.is_some_and(|module| imports(&step.code, &module.replace('/', ".")))
        {
            current = None;
        }
        if step.marks.skip.is_none() {
            scripts.entry(*current.get_or_insert(index)).or_default().push(index);
        }
    }
    scripts
}

fn imports(code: &str, module: &str) -> bool {
    let names_it = |names: &str| names.split([' ', ',']).any(|name| name == module);
    let statements = code.lines().map(str::trim);
    statements
        .filter_map(|line| {
            line.strip_prefix("import ")
                .or(line.strip_prefix("from ").and_then(|rest| rest.split(' ').next()))
        })
        .any(names_it)
}

pub fn runs_file(step: &Step, name: &str) -> bool {
    let runs = |command: &Command| {
        let program = command.program();
        (program.starts_with("python") || program == "pytest" || program == "uv")
            && command.arguments().iter().any(|word| word.trim_start_matches("./") == name)
    };
    step.language == Language::Shell
        && step.marks.skip.is_none()
        && shell::parse(&step.code).commands.iter().any(runs)
}
