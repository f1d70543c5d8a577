//! Reads a page line by line, to find the parts that it calls optional.

use crate::text::regex;

#[derive(Default)]
pub struct Surroundings {
    pub is_in_fence: bool,
    is_in_paragraph: bool,
    /// The level of the heading that started the current optional section.
    optional_level: Option<usize>,
    /// The last paragraph since a fence or a heading.
    lead_in: String,
}

impl Surroundings {
    /// Moves on to `line`. Returns whether its heading, its lead-in or the line itself calls it optional.
    pub fn read(&mut self, line: &str) -> bool {
        let optional = regex!(concat!(
            r"(?i)\boptional|\balternatively\b|\bbonus\b|\bgoing further\b",
            r"|\bif you (?:also )?(?:want|would like|wish|plan) to (?:use|try)\b",
        ));
        let level =
            if self.is_in_fence { None } else { regex!(r"^#+ ").find(line).map(|it| it.len()) };
        if regex!(r"^\s*(?:```|~~~)").is_match(line) {
            if self.is_in_fence {
                self.lead_in.clear();
            }
            self.is_in_fence = !self.is_in_fence;
        } else if let Some(level) = level {
            let outer = self.optional_level.filter(|outer| *outer < level);
            self.optional_level = outer.or(optional.is_match(line).then_some(level));
            self.lead_in.clear();
        }
        let is_optional = self.optional_level.is_some()
            || optional.is_match(&self.lead_in)
            || optional.is_match(line);
        let is_prose = !self.is_in_fence && level.is_none() && line.contains(char::is_alphabetic);
        if is_prose {
            if !self.is_in_paragraph {
                self.lead_in.clear();
            }
            self.lead_in.extend([" ", line]);
        }
        self.is_in_paragraph = is_prose;
        is_optional
    }
}
