//! The commands on the pages that install packages.

use crate::adopt::init::pages::Found;
use crate::course::requirements::Arguments;
use crate::syntax::shell;
use crate::text::regex;

pub struct InstallLine<'a> {
    pub page: &'a Found,
    pub arguments: Arguments,
    /// Its heading, its lead-in or its comment says that readers may do without it.
    pub is_optional: bool,
}

/// In a fence or in backticks, so that a sentence about pip adds no package.
pub fn command() -> &'static regex::Regex {
    regex!(r"(?:^[\s>$!%]*|`|&& |-m |uv )(?:pip[0-9.]* install|uv add|poetry add) ([^`\n]+)")
}

pub fn of(page: &Found) -> Vec<InstallLine<'_>> {
    let optional = regex!(concat!(
        r"(?i)\boptional|\balternatively\b|\bbonus\b|\bgoing further\b",
        r"|\bif you (?:also )?(?:want|would like|wish|plan) to (?:use|try)\b",
    ));
    let text = page.page.lines().join("\n").replace("\\\n", " ");
    let (mut found, mut is_in_fence, mut is_in_paragraph) = (Vec::new(), false, false);
    // The level of the heading that starts an optional section, and the last paragraph since a fence.
    let (mut optional_level, mut lead_in) = (None, String::new());
    for line in text.lines() {
        let level = regex!(r"^#+ ").find(line).map(|it| it.len()).filter(|_| !is_in_fence);
        if regex!(r"^\s*(?:```|~~~)").is_match(line) {
            if is_in_fence {
                lead_in.clear();
            }
            is_in_fence = !is_in_fence;
        } else if let Some(level) = level {
            optional_level = optional_level
                .filter(|outer| *outer < level)
                .or(optional.is_match(line).then_some(level));
            lead_in.clear();
        }
        for command in command().captures_iter(line) {
            let script = format!("pip {}", &command[1]);
            let words =
                shell::parse(&script).commands.first().map(|it| it.arguments()).unwrap_or_default();
            let arguments = Arguments::of(words.get(1..).unwrap_or_default());
            let is_optional =
                optional_level.is_some() || optional.is_match(&lead_in) || optional.is_match(line);
            found.push(InstallLine { page, arguments, is_optional });
        }
        let is_prose = !is_in_fence && level.is_none() && line.contains(char::is_alphabetic);
        if is_prose {
            lead_in = if is_in_paragraph { format!("{lead_in} {line}") } else { line.into() };
        }
        is_in_paragraph = is_prose;
    }
    found
}
