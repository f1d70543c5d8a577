//! The students' version of a page, for a handout or for display in a terminal.

use super::document::Page;
use super::promise::language::Language;
use super::reading::directive::Directive;
use super::reading::exercises::is_fence;
use super::reading::part::{Kind, Part};
use crate::text::regex;

impl Page {
    /// The contents of the page's file, with solutions and hidden tests removed.
    pub fn for_a_handout(&self) -> String {
        let copy = StudentCopy::of(self);
        match copy.is_changed || self.is_recorded() {
            true => self.format.with_lines(&copy.lines, &self.source),
            false => self.source.clone(),
        }
    }

    /// The page as text to read: without front matter, comments, hidden code or solutions, and with included
    /// files expanded.
    pub fn for_a_reader(&self) -> String {
        let mut copy = StudentCopy::of(self);
        copy.lines[..self.front.lines].fill(None);
        let has_starters = self.exercises.iter().all(|exercise| exercise.starter.is_some());
        for part in self.parts.iter() {
            let is_solution = copy.withheld.contains(&part.span.line);
            match &part.kind {
                // The starter already shows where the student's code goes, so no placeholder is needed.
                _ if is_solution && has_starters => copy.replace(&part, ""),
                _ if is_solution => {}
                Kind::Comment => copy.remove_comments(&part, ""),
                Kind::Hidden(_) => copy.replace(&part, ""),
                Kind::Code(language) if part.span.is_included => {
                    copy.replace_with_code(&part, &language.to_string(), &part.text)
                }
                Kind::Session
                | Kind::Output
                | Kind::Untagged
                | Kind::Data(_)
                | Kind::Settings(_)
                    if part.span.is_included =>
                {
                    copy.replace_with_code(&part, "text", &part.text)
                }
                _ => {}
            }
        }
        self.format.as_text(&copy.lines)
    }
}

/// A page's lines, while they are being edited for students.
struct StudentCopy<'a> {
    page: &'a Page,
    /// The new text of each line of the page, or `None` for a line that was removed.
    lines: Vec<Option<String>>,
    /// The first line of each solution that was removed.
    withheld: Vec<usize>,
    is_changed: bool,
}

impl<'a> StudentCopy<'a> {
    /// Removes the solutions and hidden tests. This reads the directives and not `page.exercises`, so that an
    /// exercise in a tab that is not run is withheld too.
    fn of(page: &'a Page) -> Self {
        let lines = page.lines().into_iter().map(|line| Some(line.into())).collect();
        let mut copy = Self { page, lines, withheld: Vec::new(), is_changed: false };
        let mut announced = None;
        for part in page.parts.iter() {
            if part.kind == Kind::Comment {
                match Directive::parse(&part) {
                    Ok(Some(Directive::Exercise(file))) => announced = Some(file),
                    Ok(Some(Directive::Test(test))) if test.is_hidden => {
                        copy.remove_comments(&part, "hidden-test")
                    }
                    _ => {}
                }
            } else if is_fence(&part.kind)
                && let Some(file) = announced.take()
            {
                copy.withhold(&part, &file);
            }
        }
        copy
    }

    /// Replaces a solution with a placeholder comment, so that the page keeps the same steps and blocks.
    fn withhold(&mut self, solution: &Part, file: &str) {
        let language = Language::of_file(file).unwrap_or(Language::Python);
        let sign = if language == Language::Sql { "--" } else { "#" };
        let comment = format!("{sign} You write this, as {file}");
        self.withheld.push(solution.span.line);
        if solution.span.is_included {
            return self.replace_with_code(solution, &language.to_string(), &comment);
        }
        let mut body = solution.clone();
        body.span.fence = None;
        if !body.text.is_empty() {
            self.replace(&body, &format!("{}{comment}", body.span.margin));
        }
    }

    fn replace_with_code(&mut self, part: &Part, tag: &str, code: &str) {
        let first = self.lines_of(part).first().cloned().flatten().unwrap_or_default();
        let margin = &first[..first.len() - first.trim_start_matches([' ', '\t', '>']).len()];
        let code = self.page.format.code(tag, code);
        let lines = code.lines().map(|line| format!("{margin}{line}"));
        self.replace(part, &lines.collect::<Vec<_>>().join("\n"));
    }

    /// Removes the comments on the part's lines that contain `word`. Other text on those lines stays.
    fn remove_comments(&mut self, part: &Part, word: &str) {
        let lines = self.lines_of(part).iter().flatten().cloned();
        let text = lines.collect::<Vec<_>>().join("\n");
        let delimited = regex!(r"(?s)<!--.*?-->|\{/\*.*?\*/\}");
        let rest = delimited.replace_all(&text, |comment: &regex::Captures| {
            if comment[0].contains(word) { String::new() } else { comment[0].into() }
        });
        // In reStructuredText and MyST, a comment has no closing delimiter and fills its lines.
        let is_whole = regex!(r"\A\s*(?:\.\.\s|%)").is_match(&text);
        self.replace(part, if is_whole { "" } else { &rest });
    }

    /// Replaces the part's lines with `text`. The text is stored at the part's last line, because the next
    /// part may start on that line.
    fn replace(&mut self, part: &Part, text: &str) {
        self.is_changed = true;
        let lines = self.lines_of(part);
        lines.fill(None);
        if let Some(last) = lines.last_mut() {
            *last = Some(text.to_string()).filter(|text| !text.trim().is_empty());
        }
    }

    fn lines_of(&mut self, part: &Part) -> &mut [Option<String>] {
        let (first, last) = part.extent().into_inner();
        let end = last.min(self.lines.len());
        &mut self.lines[(first - 1).min(end)..end]
    }
}
