//! What a step's code says about whether it prints, and what.

use crate::page::promise::language::Language;
use crate::page::promise::step::Step;
use crate::page::reading::recognize;
use crate::text::regex;

pub fn is_shell(step: &Step) -> bool {
    step.language == Language::Shell
}

/// Whether the step's own code says that it prints.
pub fn prints(step: &Step) -> bool {
    step.language.prints(&step.code)
}

/// Whether the step prints, calls something that may print, or has a value that a REPL would show.
pub fn may_print(step: &Step) -> bool {
    prints(step)
        || (step.language == Language::Python && recognize::has_bare_expression(&step.code))
}

/// Whether the step is Python with only imports, functions and classes, which print only when later code
/// calls them.
pub fn only_defines(step: &Step) -> bool {
    let is_passive = regex!(r"^(?:[\s#@)]|$|(?:import|from|def|class|async def) )");
    step.language == Language::Python && step.code.lines().all(|line| is_passive.is_match(line))
}

/// Whether the step prints the apparent prompt that `text` starts with, so that `text` is its output.
pub fn prints_prompt(step: &Step, text: &str) -> bool {
    let start: String = text.trim_start().lines().next().unwrap_or("").chars().take(8).collect();
    !step.prompted && prints(step) && passes_a_string(step, &start)
}

/// Whether some call in the step has, as its first argument, a string that begins with `start`.
pub fn passes_a_string(step: &Step, start: &str) -> bool {
    ['"', '\''].iter().any(|quote| step.code.contains(&format!("({quote}{start}")))
}

pub fn prints_file(step: &Step, file: &str) -> bool {
    let reads = if is_shell(step) {
        regex!(r"\b(?:cat|head|tail|less|more|tee)\b")
    } else {
        regex!(r"\bread|\bfor .* in ")
    };
    step.code.contains(file) && prints(step) && reads.is_match(&step.code)
}
