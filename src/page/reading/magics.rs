//! IPython's magics on a page that is no notebook, where plain Python runs the code.

use crate::page::promise::language::Language;
use crate::page::promise::leftover::NotRun;
use crate::page::promise::step::Step;
use crate::syntax::python;
use crate::text::regex;

/// Removes the magics that only configure a notebook, and marks the step as skipped if it has any others.
pub fn disarm(step: &mut Step) -> Vec<NotRun> {
    let is_magic = |line: &str| {
        line.starts_with(['%', '!']) && regex!(r"^(?:%%?[a-z]|![a-z./])").is_match(line)
    };
    if step.language != Language::Python
        || !step.code.lines().any(is_magic)
        || python::outline(&step.code).is_none_or(|outline| outline.is_valid)
    {
        return Vec::new();
    }
    let is_for_display = regex!(r"^%(?:matplotlib|config|autoreload|(?:re)?load_ext autoreload)\b");
    let (mut lines, mut left_out): (Vec<&str>, _) = (step.code.lines().collect(), Vec::new());
    for (row, line) in lines.iter_mut().enumerate() {
        if is_for_display.is_match(line) {
            let reason = "this magic only sets up a notebook".into();
            left_out.push(NotRun { line: step.line_of(row), reason });
            *line = "";
        }
    }
    let has_others = lines.iter().any(|line| is_magic(line));
    step.code = lines.join("\n");
    if has_others && step.shown_exception().is_none() {
        step.marks
            .skip
            .get_or_insert("it has IPython's magics, which run only in a notebook".into());
    }
    left_out
}
