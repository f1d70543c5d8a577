//! Tells code that is only a sketch, such as a syntax summary, from code with a mistake in it.

use super::words::sentences;
use crate::page::promise::language::Language;
use crate::page::promise::marks::Doubt;
use crate::syntax::python;
use crate::text::regex;

/// The doubt for code that looks like a sketch. Such code still runs, but is `skipped` if it crashes. `prose`
/// is the paragraph above the code.
pub fn doubt_about(code: &str, language: Language, prose: &str) -> Option<Doubt> {
    let title = code
        .lines()
        .next()
        .and_then(|line| line.trim().strip_prefix('#'))
        .filter(|it| it.split_whitespace().count() <= 3);
    let cause = if title.is_some_and(sentences::is_about_syntax)
        || (sentences::points_ahead(prose) && sentences::is_about_syntax(prose))
    {
        "it shows a syntax, and does not run as it stands"
    } else if language == Language::Python && (lacks_a_body(code) || has_a_stand_in(code)) {
        "it leaves out code, and does not run as it stands"
    } else {
        return None;
    };
    Some(Doubt::of_a_crash(cause))
}

/// Whether a statement such as `if` has only a comment under it, or ends the code.
fn lacks_a_body(code: &str) -> bool {
    regex!(r"(?m)^(?:if|elif|else|for|while|def|class|with|try|except)\b.*:(?:\s*\z|(?:\n+[ \t]+#.*)+(?:\n+[^\s#]|\s*\z))").is_match(code)
}

/// Whether code that does not parse has `...`, `<a name>` or a body of plain words where code would be.
fn has_a_stand_in(code: &str) -> bool {
    regex!(r"(?m)(?:^|[\s(\[{,])(?:\.\.\.|…|<[\p{L}][-\p{L}_ 0-9]*>)|:\n[ \t]+\p{L}+(?: \p{L}+)+$")
        .is_match(code)
        && python::outline(code).is_some_and(|outline| !outline.is_valid)
}
